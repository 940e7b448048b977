#include "areas/rollout/install/kruise.h"

#include "areas/rollout/api/masks.h"
#include "areas/rollout/api/objects.h"
#include "kube/client/api.h"
#include "kube/client/objects.h"
#include "kube/runtime/elector.h"

namespace inforce::rollout {

ApiResult<std::string> why_kruise_runs(Client& client, const std::string& namespace_name) {
  const auto named = [&](const Resource& resource, std::string_view name) {
    Mask mask = lease_mask();
    for (const char* part : {"spec", "status"}) mask.keep({part, "replicas"});
    return Api<>(client, resource, namespace_name)
        .list({.field_selector = field_equals("metadata.name", name), .mask = mask});
  };
  for (const Value& object : TRY(named(resources::kDeployments, "kruise-rollout-controller-manager"))) {
    const ObjectMeta meta = ObjectMeta::of(object);
    if (count_in(object["spec"]["replicas"]) + count_in(object["status"]["replicas"]) > 0)
      return fmt::format("its Deployment has pods; stop it with: kubectl -n {} scale deployment {} --replicas=0",
                         meta.namespace_name, meta.name);
  }
  for (const Value& lease : TRY(named(resources::kLeases, kKruiseLeaseName))) {
    if (looks_held(lease, client.now()))
      return fmt::format("it holds the Lease {}/{}; stop it, and let that run out",
                         ObjectMeta::of(lease).namespace_name, name_of(lease));
  }
  return std::string();
}

ApiResult<std::string> why_kruise_surely_runs(Client& client) {
  return why_kruise_runs(client, TRY(kruise_webhooks(client)).empty() ? "kruise-rollout" : "");
}

ApiResult<std::vector<WebhookConfiguration>> kruise_webhooks(Client& client) {
  std::vector<WebhookConfiguration> stored;
  for (const WebhookConfiguration& one : kKruiseWebhooks) {
    if (TRY(Api<>(client, one.resource).find(one.name))) stored.push_back(one);
  }
  return stored;
}

}  // namespace inforce::rollout
