#include "rollout/guards.h"

#include <algorithm>

#include "base/text.h"
#include "client/objects.h"
#include "rollout/install.h"
#include "rollout/kruise.h"
#include "rollout/masks.h"
#include "rollout/paths.h"

namespace inforce::rollout {
namespace {

ApiResource deployments() { return {.group = "apps", .version = "v1", .name = "deployments", .is_namespaced = true}; }

// Its webhook for all kinds is called for Deployments too, and lets them be.
ApiResult<std::vector<Webhook>> read_kruise_webhooks(Client& client) {
  std::vector<Webhook> found;
  for (const Node& configuration : TRY(list_objects(client, {kWebhooksPath}))) {
    for (const Node& entry : configuration["webhooks"].children) {
      Webhook webhook = read_webhook(entry);
      const bool is_kruises =
          contains(name_of(configuration), "kruise-rollout") || webhook.address.starts_with("kruise-rollout/");
      if (is_kruises && !contains(webhook.name, "unified") && rules_cover(webhook.match, deployments(), "UPDATE"))
        found.push_back(std::move(webhook));
    }
  }
  return found;
}

void add_leases(Client& client, const std::string& home, const std::string& name, Guards& guards) {
  const ListQuery query{.path = collection_path("coordination.k8s.io/v1", home, "leases"),
                        .field_selector = field_equals("metadata.name", name),
                        .mask = lease_mask()};
  if (!guards.leases.contains(name)) guards.leases.emplace(name, list_objects(client, query));
}

}  // namespace

Runner Guards::runner_of(const Node& rollout) const {
  return rollout["status"]["inforce"].is_set() || webhook ? Runner::kInforce : Runner::kKruise;
}

std::string argo_lease_name(const Node& rollout) {
  const std::string& instance = rollout["metadata"]["labels"]["argo-rollouts.argoproj.io/controller-instance-id"].text;
  return kArgoLeaseName + (instance.empty() ? "" : "-" + instance);
}

Guards read_guards(Client& client, const std::vector<Node>& rollouts, const std::vector<Node>& argo_rollouts) {
  Guards guards;
  for (const Node& rollout : argo_rollouts) add_leases(client, "", argo_lease_name(rollout), guards);
  if (rollouts.empty()) return guards;

  guards.webhook = get_object(client, kWebhookPath);
  std::vector<Webhook> webhooks;
  if (guards.webhook) {
    add_leases(client, home_of(*guards.webhook), kLeaseName, guards);
    if (auto own = deployments_webhook(*guards.webhook)) webhooks.push_back(std::move(*own));
  } else if (std::ranges::any_of(rollouts, [&](const Node& one) { return guards.runner_of(one) == Runner::kKruise; })) {
    add_leases(client, "", kKruiseLeaseName, guards);
    guards.kruise_webhooks = read_kruise_webhooks(client);
    webhooks = guards.kruise_webhooks.value_or(webhooks);
  }
  if (std::ranges::all_of(webhooks, [](const Webhook& one) { return one.match.namespaces.is_empty(); })) return guards;
  for (const Node& rollout : rollouts) {
    const std::string& name = rollout["metadata"]["namespace"].text;
    if (!guards.namespaces.contains(name)) guards.namespaces.emplace(name, labels_of_namespace(client, name));
  }
  return guards;
}

std::optional<Webhook> deployments_webhook(const Node& configuration) {
  for (const Node& entry : configuration["webhooks"].children) {
    if (entry["name"].text == "deployments.inforce.dev") return read_webhook(entry);
  }
  return std::nullopt;
}

std::string why_unguarded(const Webhook& webhook, const std::optional<Labels>& namespace_labels, const Labels& labels) {
  const std::string excluder = what_excludes(webhook.match, {deployments(), "UPDATE", namespace_labels, labels});
  if (!excluder.empty()) return fmt::format("webhook {} leaves the Deployment out, by {}", webhook.name, excluder);
  if (webhook.fails_open)
    return fmt::format("webhook {} has failurePolicy: Ignore, and so is passed by whenever it doesn't answer",
                       webhook.name);
  return "";
}

}  // namespace inforce::rollout
