#include "areas/admission/lint/cluster_state.h"

#include <algorithm>

#include "kube/client/objects.h"

namespace inforce::admission {
namespace {

ApiResult<std::map<std::string, Labels>> read_namespaces(Client& client) {
  using Entry = std::pair<std::string, Labels>;
  const auto entries = TRY(list_as<Entry>(
      client, {.collection = Collection(resources::kNamespaces), .mask = with_labels()},
      [](const Value& object) { return Entry{name_of(object), to_labels(object["metadata"]["labels"])}; }));
  return std::map<std::string, Labels>(entries.begin(), entries.end());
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
      if (kind == RuleKind::kPolicy && fails_open(rule)) counted.emplace_back(kind, rule.id.name);
    }
  }
  if (counted.empty()) return;
  cluster.counters = read_counters(client);
  const auto has_failed = [&](const auto& name) {
    return cluster.counters->of(name.first, name.second).failures() > 0;
  };
  if (!cluster.counters || std::ranges::none_of(counted, has_failed)) return;
  client.loop().run_for(kBetweenReads);
  if (auto later = read_counters_again(client, *cluster.counters))
    cluster.earlier_counters = std::exchange(*cluster.counters, std::move(*later));
}

}  // namespace

const std::vector<Rule>& ClusterState::all(RuleKind kind) const {
  static const std::vector<Rule> none;
  const auto found = rules.find(kind);
  return found != rules.end() && found->second ? *found->second : none;
}

const Rule* ClusterState::policy_of(const Rule& binding) const {
  const auto& policies = all(RuleKind::kPolicy);
  const auto found = std::ranges::find_if(policies, [&](const Rule& policy) { return binds(binding, policy); });
  return found == policies.end() ? nullptr : &*found;
}

bool ClusterState::is_bound(const Rule& policy) const {
  return std::ranges::any_of(all(RuleKind::kBinding), [&](const Rule& binding) { return binds(binding, policy); });
}

ApiResult<ClusterState> observe_cluster(Client& client) {
  const RuleApi api = TRY(RuleApi::discover(client));
  ClusterState cluster{.time = client.now(), .left_over = find_left_over_sentinels(client, api)};
  for (const RuleKind kind : kRuleKinds) cluster.rules.emplace(kind, api.list(client, kind));
  if (std::ranges::all_of(kRuleKinds, [&](RuleKind kind) { return cluster.all(kind).empty(); })) return cluster;

  cluster.discovery = discover(client);
  cluster.namespaces = read_namespaces(client);
  for (const RuleKind kind : {RuleKind::kValidating, RuleKind::kMutating}) {
    for (const Rule& rule : cluster.all(kind)) {
      for (const Webhook& webhook : rule.webhooks) {
        if (webhook.service && !cluster.backends.contains(*webhook.service))
          cluster.backends.emplace(*webhook.service, read_backend(client, *webhook.service));
      }
    }
  }
  for (const Rule& binding : cluster.all(RuleKind::kBinding)) {
    const Rule* policy = cluster.policy_of(binding);
    if (policy == nullptr || !takes_parameters(*policy, binding)) continue;
    cluster.parameters.emplace(binding.id.name, homes_of_parameters(client, *policy, binding));
  }
  read_calls(client, cluster);
  return cluster;
}

}  // namespace inforce::admission
