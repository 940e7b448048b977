#include "rollout/area.h"

#include <algorithm>

#include "client/discovery.h"
#include "client/objects.h"
#include "rollout/checks.h"
#include "rollout/install.h"
#include "rollout/judge.h"
#include "rollout/paths.h"

namespace inforce::rollout {
namespace {

constexpr Duration kSecondLook = std::chrono::seconds(2);
constexpr std::string_view kArgoVersion = "argoproj.io/v1alpha1";

ApiResult<bool> serves_rollouts(Client& client, std::string_view api_version) {
  const auto found = discover_kind(client, api_version, "Rollout");
  if (!found && !found.error().is_not_found()) return tl::unexpected(found.error());
  return found.has_value();
}

ApiResult<std::vector<Node>> list_rollouts(Client& client, const std::string& path, const Selector& selector) {
  return list_as<Node>(client, {path, selector.text()}, [](Node object) {
    for (const char* bulk : {"managedFields", "annotations"}) object.ensure("metadata").erase(bulk);
    object.ensure("spec").erase("template");
    return object;
  });
}

ApiResult<Scene> observe(Client& client, const std::string& home, const Selector& selector) {
  Scene scene{.time = client.now(), .has_every_rollout = selector.is_empty()};
  if (TRY(serves_rollouts(client, kApiVersion))) {
    scene.rollouts = TRY(list_rollouts(client, rollouts_in(home), selector));
    const ListQuery query{deployments_in(home), scene.rollouts.empty() ? std::string(kManagedLabel) : ""};
    for (Deployment& one : TRY(list_as<Deployment>(client, query, &Deployment::read)))
      scene.deployments.emplace(std::pair(one.meta.namespace_name, one.meta.name), std::move(one));
  } else if (TRY(serves_rollouts(client, fmt::format("{}/v1alpha1", kGroup)))) {
    return tl::unexpected(ApiError{{"Kruise serves its Rollouts only as v1alpha1, and v1beta1 is what is judged"}});
  }
  if (TRY(serves_rollouts(client, kArgoVersion)))
    scene.argo_rollouts = TRY(list_rollouts(client, collection_path(kArgoVersion, home, "rollouts"), selector));
  if (scene.rollouts.empty() && scene.argo_rollouts.empty()) return scene;

  for (ReplicaSet& set : TRY(list_as<ReplicaSet>(client, {replica_sets_in(home)}, &ReplicaSet::read)))
    scene.sets[set.owner_uid].push_back(std::move(set));
  for (auto& [uid, sets] : scene.sets) sets = owned_by(uid, std::move(sets));
  if (const auto webhook = client.fetch({.target = kWebhookPath}); !webhook)
    scene.webhook = tl::unexpected(webhook.error());
  return scene;
}

}  // namespace

Status check(const CheckOptions& options, const Surroundings& surroundings, Report& report) {
  Client& client = *TRY(surroundings.connect());
  const std::string home = client.namespace_for(options.namespace_name, options.all_namespaces);
  const std::string where = home.empty() ? "in all namespaces" : "in namespace " + home;
  auto scene = observe(client, home, options.selector);
  std::vector<Finding> findings = scene ? judge(*scene, surroundings.kubectl_flags) : std::vector<Finding>();
  if (std::ranges::count(findings, Verdict::kDrift, &Finding::verdict) > 0) {
    surroundings.progress.show("Looking at the rollouts again");
    client.loop().run_for(kSecondLook);
    scene = observe(client, home, options.selector);
    const auto before =
        std::exchange(findings, scene ? judge(*scene, surroundings.kubectl_flags) : std::vector<Finding>());
    allow_for_change(findings, before);
  }
  if (!scene) {
    if (scene.error().status == 401 || scene.error().is_unanswered) return tl::unexpected<Error>(scene.error());
    report.add({.check = kAccess,
                .object = {.kind = home.empty() ? "Cluster" : "Namespace", .name = home},
                .reason = scene.error().message});
    report.add_area({"rollout", true, "the Rollouts " + where + " could not be read"});
    return {};
  }
  const std::size_t count = scene->rollouts.size() + scene->argo_rollouts.size();
  report.add_area({"rollout", !findings.empty(),
                   fmt::format("{} {}", count == 0 ? "no Rollouts" : count_of(count, "Rollout"), where)});
  for (Finding& finding : findings) report.add(std::move(finding));
  return {};
}

}  // namespace inforce::rollout
