#include "admission/scene.h"

#include <algorithm>

#include "client/objects.h"

namespace inforce::admission {
namespace {

ApiResult<std::map<std::string, Labels>> read_namespaces(Client& client) {
  using Entry = std::pair<std::string, Labels>;
  const auto entries = TRY(list_as<Entry>(client, {"/api/v1/namespaces"}, [](const Node& object) {
    return Entry{name_of(object), to_labels(object["metadata"]["labels"])};
  }));
  return std::map<std::string, Labels>(entries.begin(), entries.end());
}

}  // namespace

const std::vector<Rule>& Scene::all(RuleKind kind) const {
  static const std::vector<Rule> none;
  const auto found = rules.find(kind);
  return found != rules.end() && found->second ? *found->second : none;
}

const Rule* Scene::policy_of(const Rule& binding) const {
  const auto& policies = all(RuleKind::kPolicy);
  const auto found = std::ranges::find_if(
      policies, [&](const Rule& policy) { return policy.id.name == binding.spec()["policyName"].text; });
  return found == policies.end() ? nullptr : &*found;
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
    const auto found = read_parameters(client, *policy, binding, "");
    scene.parameters.emplace(binding.id.name,
                             found ? ApiResult<std::size_t>(found->size()) : tl::unexpected(found.error()));
  }
  return scene;
}

}  // namespace inforce::admission
