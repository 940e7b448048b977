#include "areas/admission/barrier/probes/load_probe.h"

#include <algorithm>

#include "areas/admission/barrier/probes/sentinel_manifests.h"
#include "areas/admission/sentinels/marks.h"
#include "base/text.h"

namespace inforce::admission {

ApiResult<LoadProbe> LoadProbe::create(Client& client, Sentinels& sentinels, const RuleVersion& rule_version,
                                       const Witness& witness) {
  // Another rule's message may quote the label, so the marker is a different word.
  const std::string label = one_time_word();
  LoadProbe probe;
  probe.marker_ = std::string(kSentinelNamePart) + one_time_word();
  probe.object_ = labelled(witness, label);
  // Mutating webhooks are called in the order of their configurations' names.
  const std::string name = "000-" + probe.marker_;
  const RuleKind kind = rule_version.rule.id.kind;
  if (has_webhooks(kind)) {
    // A condition that fails refuses the request before any webhook of this kind is called, however slow.
    const SentinelHook hook{label, probe.marker_, fmt::format("object['{}'] == ''", probe.marker_)};
    TRY(sentinels.create(client, kind, sentinel_configuration(name, witness, {hook})));
    probe.names_ = {{kind, name}};
    return probe;
  }

  probe.has_parameters_ = takes_parameters(*rule_version.policy, rule_version.rule);
  const Value none;
  Value policy =
      sentinel_policy(name, witness, label, probe.has_parameters_ ? rule_version.policy->spec()["paramKind"] : none);
  policy.ensure("spec").set("validations", sentinel_validations(probe.marker_, probe.round_, probe.has_parameters_));
  TRY(sentinels.create(client, RuleKind::kPolicy, std::move(policy)));
  probe.names_ = {{RuleKind::kBinding, name}, {RuleKind::kPolicy, name}};
  const auto binding =
      sentinels.create(client, RuleKind::kBinding,
                       sentinel_binding(name, probe.has_parameters_ ? rule_version.rule.spec()["paramRef"] : none));
  if (binding) return probe;
  sentinels.remove(client, probe.names_.back());
  return tl::unexpected(binding.error());
}

bool LoadProbe::fired_in(const ApiResult<std::string>& reply) const {
  return !reply && contains(reply.error().detail, marker_);
}

std::optional<int> LoadProbe::round_in(const std::vector<std::string>& warnings,
                                       const RuleVersion& rule_version) const {
  std::optional<int> round;
  std::set<std::string> loaded;
  for (const std::string& warning : warnings) {
    const auto words = split(between(warning, ": " + marker_ + " ", ";"), ' ');
    const auto number = parse_integer(words.front());
    if (words.size() != 2 || !number) continue;
    round = static_cast<int>(*number);
    if (!words.back().empty()) loaded.emplace(words.back());
  }
  std::set<std::string> stored;
  for (const Value& object : rule_version.parameters) stored.insert(version_of(object));
  return loaded == stored ? round : std::nullopt;
}

ApiResult<void> LoadProbe::go_past_round(Client& client, const RuleApi& api, int round) {
  if (round_ > round) return {};
  Value patch;
  patch.ensure("spec").set("validations", sentinel_validations(marker_, round + 1, has_parameters_));
  TRY(client.fetch(api.collection(names_.back().kind)
                       .patch(names_.back().name, PatchType::kMerge, to_json(patch),
                              {.field_manager = kFieldManager, .is_repeatable = true})));
  round_ = round + 1;
  return {};
}

}  // namespace inforce::admission
