#include "admission/scene.h"

#include <algorithm>

#include "client/objects.h"

namespace inforce::admission {
namespace {

ApiResult<std::map<std::string, Labels>> read_namespaces(Client& client) {
  using Entry = std::pair<std::string, Labels>;
  const auto entries =
      TRY(list_as<Entry>(client, {.path = "/api/v1/namespaces", .mask = with_labels()}, [](const Node& object) {
        return Entry{name_of(object), to_labels(object["metadata"]["labels"])};
      }));
  return std::map<std::string, Labels>(entries.begin(), entries.end());
}

// Long enough for a webhook in use to be called again.
constexpr Duration kBetweenReads = std::chrono::seconds(3);

ApiResult<std::set<std::string>> homes_of_parameters(Client& client, const Rule& policy, const Rule& binding) {
  std::set<std::string> homes;
  for (const Node& object : TRY(read_parameters(client, policy, binding, "")))
    homes.insert(object["metadata"]["namespace"].text);
  return homes;
}

void read_calls(Client& client, Scene& scene) {
  std::vector<std::pair<RuleKind, std::string>> counted;
  for (const RuleKind kind : kRuleKinds) {
    for (const Rule& rule : scene.all(kind)) {
      for (const Webhook& webhook : rule.webhooks) counted.emplace_back(kind, webhook.name);
      if (kind == RuleKind::kPolicy && fails_open(rule)) counted.emplace_back(kind, rule.id.name);
    }
  }
  if (counted.empty()) return;
  scene.counters = read_counters(client);
  const auto has_failed = [&](const auto& name) { return scene.counters->of(name.first, name.second).failures() > 0; };
  if (!scene.counters || std::ranges::none_of(counted, has_failed)) return;
  client.loop().run_for(kBetweenReads);
  if (auto later = read_counters_again(client, *scene.counters))
    scene.earlier_counters = std::exchange(*scene.counters, std::move(*later));
}

}  // namespace

const std::vector<Rule>& Scene::all(RuleKind kind) const {
  static const std::vector<Rule> none;
  const auto found = rules.find(kind);
  return found != rules.end() && found->second ? *found->second : none;
}

const Rule* Scene::policy_of(const Rule& binding) const {
  const auto& policies = all(RuleKind::kPolicy);
  const auto found = std::ranges::find_if(policies, [&](const Rule& policy) { return binds(binding, policy); });
  return found == policies.end() ? nullptr : &*found;
}

bool Scene::is_bound(const Rule& policy) const {
  return std::ranges::any_of(all(RuleKind::kBinding), [&](const Rule& binding) { return binds(binding, policy); });
}

ApiResult<Scene> observe_scene(Client& client) {
  const RuleApi api = TRY(RuleApi::discover(client));
  Scene scene{.time = client.now(), .left_over = find_left_over_sentinels(client, api)};
  for (const RuleKind kind : kRuleKinds) scene.rules.emplace(kind, api.list(client, kind));
  if (std::ranges::all_of(kRuleKinds, [&](RuleKind kind) { return scene.all(kind).empty(); })) return scene;

  scene.discovery = discover(client);
  scene.namespaces = read_namespaces(client);
  for (const RuleKind kind : {RuleKind::kValidating, RuleKind::kMutating}) {
    for (const Rule& rule : scene.all(kind)) {
      for (const Webhook& webhook : rule.webhooks) {
        if (webhook.service && !scene.backends.contains(*webhook.service))
          scene.backends.emplace(*webhook.service, read_backend(client, *webhook.service));
      }
    }
  }
  for (const Rule& binding : scene.all(RuleKind::kBinding)) {
    const Rule* policy = scene.policy_of(binding);
    if (policy == nullptr || !takes_parameters(*policy, binding)) continue;
    scene.parameters.emplace(binding.id.name, homes_of_parameters(client, *policy, binding));
  }
  read_calls(client, scene);
  return scene;
}

}  // namespace inforce::admission
