#include "rollout/kruise.h"

#include "client/objects.h"
#include "rollout/masks.h"
#include "rollout/paths.h"
#include "runtime/elector.h"

namespace inforce::rollout {

ApiResult<std::string> why_kruise_runs(Client& client, const std::string& namespace_name) {
  const auto named = [&](const std::string& path, std::string_view name) {
    Mask mask = lease_mask();
    for (const char* part : {"spec", "status"}) mask.keep({part, "replicas"});
    return list_objects(client, {.path = path, .field_selector = field_equals("metadata.name", name), .mask = mask});
  };
  for (const Node& object : TRY(named(deployments_in(namespace_name), "kruise-rollout-controller-manager"))) {
    const Meta meta = Meta::of(object);
    if (count_in(object["spec"]["replicas"]) + count_in(object["status"]["replicas"]) > 0)
      return fmt::format("its Deployment has pods; stop it with: kubectl -n {} scale deployment {} --replicas=0",
                         meta.namespace_name, meta.name);
  }
  for (const Node& lease :
       TRY(named(collection_path("coordination.k8s.io/v1", namespace_name, "leases"), kKruiseLeaseName))) {
    if (looks_held(lease, client.now()))
      return fmt::format("it holds the Lease {}/{}; stop it, and let that run out", Meta::of(lease).namespace_name,
                         name_of(lease));
  }
  return std::string();
}

ApiResult<std::string> why_kruise_surely_runs(Client& client) {
  return why_kruise_runs(client, TRY(kruise_webhooks(client)).empty() ? "kruise-rollout" : "");
}

ApiResult<std::vector<std::string>> kruise_webhooks(Client& client) {
  std::vector<std::string> paths;
  for (const char* kind : {"mutating", "validating"}) {
    std::string path = fmt::format(
        "/apis/admissionregistration.k8s.io/v1/{0}webhookconfigurations/kruise-rollout-{0}-webhook-configuration",
        kind);
    const auto found = client.fetch({.target = path});
    if (!found && !found.error().is_not_found()) return tl::unexpected(found.error());
    if (found) paths.push_back(std::move(path));
  }
  return paths;
}

}  // namespace inforce::rollout
