#include "areas/admission/lint/cluster_state.h"

#include <algorithm>

#include "areas/admission/rules/built_in.h"
#include "kube/client/objects.h"

namespace inforce::admission {
namespace {

bool speaks_of_pod_security(const Value& object) {
  const auto is_about_it = [](const Value& entry) { return entry.key.starts_with(kPodSecurityPrefix); };
  return std::ranges::any_of(object["metadata"]["labels"].children, is_about_it) ||
         std::ranges::any_of(object["metadata"]["annotations"].children, is_about_it);
}

void read_namespaces(Client& client, const std::string& only, ClusterState& cluster) {
  Mask mask = with_labels();
  mask.keep({"metadata", "annotations"}).room = Room::kLarge;
  const auto objects =
      list_objects(client, {.collection = Collection(resources::kNamespaces), .mask = std::move(mask)});
  if (!objects) {
    cluster.namespaces = tl::unexpected(objects.error());
    cluster.rules.emplace(RuleKind::kNamespace, tl::unexpected(objects.error()));
    return;
  }
  std::vector<Rule> rules;
  for (const Value& object : *objects) {
    cluster.namespaces->emplace(name_of(object), to_labels(object["metadata"]["labels"]));
    if ((only.empty() || name_of(object) == only) && speaks_of_pod_security(object))
      rules.push_back(Rule::read(RuleKind::kNamespace, object));
  }
  cluster.rules.emplace(RuleKind::kNamespace, std::move(rules));
}

// Long enough for a webhook in use to be called again.
constexpr Duration kBetweenReads = std::chrono::seconds(3);

ApiResult<std::set<std::string>> homes_of_parameters(Client& client, const Rule& policy, const Rule& binding) {
  std::set<std::string> homes;
  for (const Value& object : TRY(read_parameters(client, policy, binding, "")))
    homes.insert(object["metadata"]["namespace"].text);
  return homes;
}

void read_calls(Client& client, ClusterState& cluster) {
  std::vector<std::pair<RuleKind, std::string>> counted;
  for (const RuleKind kind : kRuleKinds) {
    for (const Rule& rule : cluster.all(kind)) {
      for (const Webhook& webhook : rule.webhooks) counted.emplace_back(kind, webhook.name);
      if (is_policy(kind) && fails_open(rule)) counted.emplace_back(kind, rule.id.name);
    }
  }
  const auto has_none = [&](RuleKind kind) { return cluster.all(kind).empty(); };
  if (counted.empty() && std::ranges::all_of(kBuiltInKinds, has_none)) return;
  cluster.counters = read_counters(client);
  const auto has_failed = [&](const auto& name) {
    return cluster.counters->of(name.first, name.second).failures() > 0;
  };
  if (!cluster.counters || std::ranges::none_of(counted, has_failed)) return;
  client.loop().run_for(kBetweenReads);
  if (auto later = read_counters_again(client, *cluster.counters))
    cluster.earlier_counters = std::exchange(*cluster.counters, std::move(*later));
}

const std::string& home_of(const Rule& rule) { return rule.id.namespace_name; }

}  // namespace

const std::vector<Rule>& ClusterState::all(RuleKind kind) const {
  static const std::vector<Rule> none;
  const auto found = rules.find(kind);
  return found != rules.end() && found->second ? *found->second : none;
}

std::span<const Rule> ClusterState::limit_ranges_in(const std::string& namespace_name) const {
  return std::ranges::equal_range(all(RuleKind::kLimitRange), namespace_name, {}, home_of);
}

const Rule* ClusterState::policy_of(const Rule& binding) const {
  const auto& policies = all(policy_kind(binding.id.kind));
  const auto found = std::ranges::find_if(policies, [&](const Rule& policy) { return binds(binding, policy); });
  return found == policies.end() ? nullptr : &*found;
}

bool ClusterState::is_bound(const Rule& policy) const {
  return std::ranges::any_of(all(binding_kind(policy.id.kind)),
                             [&](const Rule& binding) { return binds(binding, policy); });
}

ApiResult<ClusterState> observe_cluster(Client& client, const std::string& namespace_name) {
  const RuleApi api = TRY(RuleApi::discover(client));
  ClusterState cluster{.time = client.now(), .left_over = find_left_over_sentinels(client, api)};
  for (const RuleKind kind : kRuleKinds) cluster.rules.emplace(kind, api.list(client, kind));
  for (const RuleKind kind : {RuleKind::kQuota, RuleKind::kLimitRange})
    cluster.rules.emplace(kind, api.list(client, kind, namespace_name));
  if (auto& ranges = cluster.rules.at(RuleKind::kLimitRange)) std::ranges::stable_sort(*ranges, {}, home_of);
  read_namespaces(client, namespace_name, cluster);
  if (!std::ranges::all_of(kRuleKinds, [&](RuleKind kind) { return cluster.all(kind).empty(); }))
    cluster.discovery = discover(client);
  for (const RuleKind kind : {RuleKind::kValidating, RuleKind::kMutating}) {
    for (const Rule& rule : cluster.all(kind)) {
      for (const Webhook& webhook : rule.webhooks) {
        if (webhook.service && !cluster.backends.contains(*webhook.service))
          cluster.backends.emplace(*webhook.service, read_backend(client, *webhook.service));
      }
    }
  }
  for (const RuleKind kind : {RuleKind::kBinding, RuleKind::kMutatingBinding}) {
    for (const Rule& binding : cluster.all(kind)) {
      const Rule* policy = cluster.policy_of(binding);
      if (policy == nullptr || !takes_parameters(*policy, binding)) continue;
      cluster.parameters.emplace(binding.id, homes_of_parameters(client, *policy, binding));
    }
  }
  read_calls(client, cluster);
  return cluster;
}

}  // namespace inforce::admission
