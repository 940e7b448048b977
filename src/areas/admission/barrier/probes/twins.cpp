#include "areas/admission/barrier/probes/twins.h"

#include <algorithm>
#include <map>

#include "areas/admission/barrier/probes/samples.h"
#include "areas/admission/dry_run/dry_run.h"
#include "base/text.h"
#include "kube/client/objects.h"

namespace inforce::admission {
namespace {

Labels labels_that_meet(const Selector& selector) {
  Labels labels;
  for (const Selector::Requirement& one : selector.requirements()) {
    if (one.op == Selector::Operator::kExists) labels.emplace_back(one.key, "true");
    if (one.op == Selector::Operator::kIn && !one.values.empty()) labels.emplace_back(one.key, one.values[0]);
  }
  return labels;
}

class TwinPlanner {
 public:
  TwinPlanner(Client& client, Carriers witnesses, const Witness& fallback)
      : client_(client), witnesses_(witnesses), plan_{.carriers = {fallback}} {}

  void add(std::size_t rule, const Webhook& webhook) {
    Twin twin{rule, webhook.name, fmt::format("backend-{}.inforce.dev", plan_.twins.size()), 0};
    const auto witness =
        std::ranges::find_if(witnesses_, [&](const Witness& one) { return may_match(webhook.match, one.write); });
    if (witness != witnesses_.end()) {
      twin.carrier = carrier_for(fmt::format("witness {}", witness - witnesses_.begin()), [&] { return *witness; });
      twin.must_be_understood = true;
    } else if (const auto resource = resource_for(webhook.match)) {
      choose_sample(twin, webhook.match, *resource);
    }
    plan_.twins.push_back(std::move(twin));
  }

  Twins plan() && { return std::move(plan_); }

 private:
  void choose_sample(Twin& twin, const Match& match, const ApiResource& resource) {
    const auto selected = resource.is_namespaced ? namespace_for(match.namespaces) : std::optional<std::string>("");
    const std::string namespace_name = selected.value_or(plan_.carriers[0].namespace_name);
    const std::string key =
        fmt::format("{} {} {} {}", resource.api_version(), resource.name, namespace_name, match.objects.text());
    twin.carrier = carrier_for(key, [&]() -> std::optional<Witness> {
      Witness sample = sample_of(resource, namespace_name);
      for (const auto& [label, value] : labels_that_meet(match.objects))
        sample.object.ensure("metadata").ensure("labels").set(label, value);
      const bool is_usable =
          (resource.group.empty() || check_takes_dry_runs(client_, resource)) && check_right_to_create(client_, sample);
      return is_usable ? std::optional(std::move(sample)) : std::nullopt;
    });
    twin.must_be_understood = twin.carrier != 0 && selected && is_whole_sample(resource) && match.conditions == 0 &&
                              rules_cover(match, resource, "CREATE");
  }

  std::size_t carrier_for(const std::string& key, const std::function<std::optional<Witness>()>& make) {
    const auto [entry, is_new] = carriers_.try_emplace(key, 0);
    if (auto carrier = is_new ? make() : std::nullopt) {
      entry->second = plan_.carriers.size();
      plan_.carriers.push_back(std::move(*carrier));
    }
    return entry->second;
  }

  std::optional<std::string> namespace_for(const Selector& selector) {
    const std::string& usual = plan_.carriers[0].namespace_name;
    if (selector.is_empty()) return usual;
    const auto [entry, is_new] = namespaces_.try_emplace(selector.text());
    if (!is_new) return entry->second;
    if (const auto labels = labels_of_namespace(client_, usual); labels && selector.matches(*labels))
      return entry->second = usual;
    const auto page = fetch_object(
        client_,
        ListQuery{Collection(resources::kNamespaces), selector.text(), "status.phase=Active"}.request("limit=1"));
    if (page && !(*page)["items"].children.empty()) entry->second = name_of((*page)["items"].children[0]);
    return entry->second;
  }

  // Best one that it is asked to create, and that we can make whole. It must be in a version that the backend knows.
  std::optional<ApiResource> resource_for(Match match) {
    match.is_exact = true;
    for (const Resource& usual : {resources::kPodTemplates, resources::kPods}) {
      if (rules_cover(match, to_api_resource(usual), "CREATE")) return to_api_resource(usual);
    }
    if (!discovery_) discovery_ = discover(client_).value_or(Discovery{});
    std::optional<ApiResource> best;
    int best_rank = 0;
    for (const ApiResource& resource : discovery_->resources) {
      if (!is_among("create", resource.verbs) || !is_among("list", resource.verbs) ||
          is_exempt(resource, RuleKind::kMutating))
        continue;
      int rank = rules_cover(match, resource, "UPDATE") || rules_cover(match, resource, "DELETE") ? 1 : 0;
      if (rules_cover(match, resource, "CREATE")) rank = is_whole_sample(resource) ? 3 : 2;
      if (rank > best_rank) std::tie(best, best_rank) = std::tie(resource, rank);
    }
    return best;
  }

  Client& client_;
  Carriers witnesses_;
  Twins plan_;
  std::map<std::string, std::size_t> carriers_;
  std::map<std::string, std::optional<std::string>> namespaces_;
  std::optional<Discovery> discovery_;
};

}  // namespace

Twins plan_twins(Client& client, const Release& release, Carriers witnesses, const Witness& fallback) {
  TwinPlanner planner(client, witnesses, fallback);
  for (std::size_t rule = 0; rule < release.rules.size(); ++rule) {
    for (const Webhook& webhook : release.rules[rule].rule.webhooks) {
      if (is_ever_called(webhook)) planner.add(rule, webhook);
    }
  }
  return std::move(planner).plan();
}

Value twins_configuration(const Twins& twins, const Release& release, const std::string& name,
                          const std::string& label_value, const std::string& marker) {
  Value webhooks{.kind = Value::Kind::kList};
  for (const Twin& twin : twins.twins) {
    const Value& original = webhook_named(release.rules[twin.rule].rule.object, twin.webhook);
    webhooks.children.push_back(twin_of(original, twin.name, twins.carriers[twin.carrier], label_value));
  }
  webhooks.children.push_back(last_hook(twins.carriers, label_value, marker));
  Value configuration;
  configuration.ensure("metadata").set("name", name);
  configuration.set("webhooks", std::move(webhooks));
  return configuration;
}

}  // namespace inforce::admission
