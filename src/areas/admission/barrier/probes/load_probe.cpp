#include "areas/admission/barrier/probes/load_probe.h"

#include "areas/admission/dry_run/dry_run.h"
#include "areas/admission/dry_run/refusal.h"
#include "base/text.h"
#include "kube/client/objects.h"

namespace inforce::admission {

std::string obstacle_in(const ApiResult<std::string>& reply) {
  const auto refusal = refusal_in(reply);
  return !refusal || refusal->passed_the_rules() ? "" : ", and the dry run is refused: " + refusal->describe();
}

SentinelGroup::Objects LoadProbe::sentinel_objects() const {
  const SentinelGroup& group = sentinel_.group;
  const Informer& informer = sentinel_.informer;
  const RuleKind kind = informer.sentinel_kind;
  if (has_webhooks(kind)) {
    // A condition that fails refuses the request before any webhook of this kind is called, however slow.
    const SentinelHook hook{group.label(), group.marker(), fmt::format("object['{}'] == ''", group.marker())};
    return {{kind, sentinel_configuration(group.name(), carriers_, {hook})}};
  }
  const Value part = sentinel_policy_part(kind, group.marker(), sentinel_.round, informer.param_kind.is_set());
  return {{policy_kind(kind), sentinel_policy(kind, group.name(), carriers_, group.label(), informer.param_kind, part)},
          {kind, sentinel_binding(kind, group.name(), informer.param_ref)}};
}

ApiResult<std::optional<Request>> LoadProbe::next_request(const ProbeContext& context) {
  if (is_loaded_) return std::nullopt;
  SentinelGroup& group = sentinel_.group;
  TRY(group.place(context.client, context.sentinels, [this] { return sentinel_objects(); }));
  if (group.is_placed()) return dry_run(carriers_[carrier_].collection, labelled(carriers_[carrier_], group.label()));
  const auto& cached = sentinel_.informer.cached;
  if (found_in_cache_ == cached.size()) return std::nullopt;
  return context.sentinels.api().request_for(cached[found_in_cache_].first, {.may_lag = true});
}

Result<Holds> LoadProbe::take(const ProbeContext& context, const Reply& reply) {
  const Informer& informer = sentinel_.informer;
  if (!sentinel_.group.refusal().empty()) {
    if (found_in_cache_ == informer.cached.size()) return Holds();
    const ObjectVersion version = ObjectVersion::of(to_object(reply.body).value_or(Value{}));
    if (!version.reaches(informer.cached[found_in_cache_].second))
      return Holds{{"the server's cache lacks this version", informer.rules}};
    ++found_in_cache_;
    return Holds();
  }
  const auto round = round_in(reply);
  is_loaded_ = shows_it_loaded(context, reply, round);
  if (is_loaded_) return Holds();
  if (carrier_ == 0) obstacle_ = round ? "" : obstacle_in(reply.body);
  if (!round && (!reply.body || carrier_ > 0)) carrier_ = (carrier_ + 1) % carriers_.size();
  const std::string& kind = informer.param_kind["kind"].text;
  const std::string cause =
      kind.empty() ? "the sentinel has not fired" : "no sentinel has seen the server hold the latest " + kind;
  return Holds{{cause + obstacle_, informer.rules}};
}

bool LoadProbe::shows_it_loaded(const ProbeContext& context, const Reply& reply, std::optional<int> round) {
  const Informer& informer = sentinel_.informer;
  if (has_webhooks(informer.sentinel_kind))
    return !reply.body && contains(reply.body.error().detail, sentinel_.group.marker());
  if (!round || informer.param_kind.is_set()) return round.has_value();
  // A server compiles its policies one by one, in no order, so the first pass to hold the sentinel may hold an old
  // policy too. A later round is from a later pass, which can't.
  if (first_round_ && first_round_ != round) return true;
  first_round_ = round;
  go_past_round(context, *round);
  return false;
}

// None unless the server also has the parameters.
std::optional<int> LoadProbe::round_in(const Reply& reply) const {
  std::vector<std::string> texts = reply.warnings;
  if (mutates(sentinel_.informer.sentinel_kind) && !reply.body) texts.push_back(reply.body.error().detail);
  std::optional<int> round;
  std::vector<ObjectVersion> parameters;
  for (const std::string& text : texts) {
    const auto words = split(between(text, ": " + sentinel_.group.marker() + " ", ";"), ' ');
    const auto number = parse_integer(words.front());
    if (words.size() != 3 || !number) continue;
    round = static_cast<int>(*number);
    parameters.push_back({std::string(words[1]), std::string(words[2])});
  }
  return sentinel_.informer.holds_parameters(parameters) ? round : std::nullopt;
}

// If it fails, it is tried again after the next dry run.
void LoadProbe::go_past_round(const ProbeContext& context, int round) {
  if (sentinel_.round > round) return;
  const RuleKind kind = policy_kind(sentinel_.informer.sentinel_kind);
  Value patch;
  patch.set("spec", sentinel_policy_part(kind, sentinel_.group.marker(), round + 1, false));
  const Request request =
      context.sentinels.api().collection(kind).patch(sentinel_.group.name(), PatchType::kMerge, to_json(patch),
                                                     {.field_manager = kFieldManager, .is_repeatable = true});
  if (context.client.fetch(request)) sentinel_.round = round + 1;
}

}  // namespace inforce::admission
