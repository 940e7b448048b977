#include "areas/rollout/check/guards.h"

#include <algorithm>

#include "areas/rollout/api/masks.h"
#include "areas/rollout/install/install.h"
#include "areas/rollout/install/kruise.h"
#include "base/text.h"
#include "kube/client/api.h"
#include "kube/client/objects.h"

namespace inforce::rollout {
namespace {

ApiResource served_as(Kind kind) {
  return {.group = "apps", .version = "v1", .name = std::string(resource_of(kind).name), .is_namespaced = true};
}

// Its webhook for all kinds is called for Deployments too, and lets them be.
ApiResult<std::vector<Webhook>> read_kruise_webhooks(Client& client) {
  std::vector<Webhook> found;
  for (const Value& configuration : TRY(Api<>(client, resources::kMutatingWebhooks).list())) {
    for (const Value& entry : configuration["webhooks"].children) {
      Webhook webhook = read_webhook(entry);
      const bool is_kruises =
          contains(name_of(configuration), "kruise-rollout") || webhook.address.starts_with("kruise-rollout/");
      if (is_kruises && !contains(webhook.name, "unified") &&
          rules_cover(webhook.match, served_as(Kind::kDeployment), "UPDATE"))
        found.push_back(std::move(webhook));
    }
  }
  return found;
}

void add_leases(Client& client, const std::string& namespace_name, const std::string& name, Guards& guards) {
  const ListQuery query{.collection = Collection(resources::kLeases, namespace_name),
                        .field_selector = field_equals("metadata.name", name),
                        .mask = lease_mask()};
  if (!guards.leases.contains(name)) guards.leases.emplace(name, list_objects(client, query));
}

}  // namespace

Runner Guards::runner_of(const Value& rollout) const {
  return rollout["status"]["inforce"].is_set() || webhook ? Runner::kInforce : Runner::kKruise;
}

std::string argo_lease_name(const Value& rollout) {
  const std::string& instance = rollout["metadata"]["labels"]["argo-rollouts.argoproj.io/controller-instance-id"].text;
  return kArgoLeaseName + (instance.empty() ? "" : "-" + instance);
}

Guards read_guards(Client& client, const std::vector<Value>& rollouts, const std::vector<Value>& argo_rollouts) {
  Guards guards;
  for (const Value& rollout : argo_rollouts) add_leases(client, "", argo_lease_name(rollout), guards);
  if (rollouts.empty()) return guards;

  guards.webhook = get_webhook_configuration(client);
  std::vector<Webhook> webhooks;
  if (guards.webhook) {
    add_leases(client, controller_namespace_in(*guards.webhook), kLeaseName, guards);
    if (auto own = workloads_webhook(*guards.webhook)) webhooks.push_back(std::move(*own));
  } else if (std::ranges::any_of(rollouts,
                                 [&](const Value& one) { return guards.runner_of(one) == Runner::kKruise; })) {
    add_leases(client, "", kKruiseLeaseName, guards);
    guards.kruise_webhooks = read_kruise_webhooks(client);
    webhooks = guards.kruise_webhooks.value_or(webhooks);
  }
  if (std::ranges::all_of(webhooks, [](const Webhook& one) { return one.match.namespaces.is_empty(); })) return guards;
  for (const Value& rollout : rollouts) {
    const std::string& name = rollout["metadata"]["namespace"].text;
    if (!guards.namespaces.contains(name)) guards.namespaces.emplace(name, labels_of_namespace(client, name));
  }
  return guards;
}

std::optional<Webhook> workloads_webhook(const Value& configuration) {
  for (const Value& entry : configuration["webhooks"].children) {
    if (entry["name"].text == "deployments.inforce.dev") return read_webhook(entry);
  }
  return std::nullopt;
}

std::string why_unguarded(const Webhook& webhook, const std::optional<Labels>& namespace_labels,
                          const Workload& workload) {
  const std::string excluder =
      what_excludes(webhook.match, {served_as(workload.kind), "UPDATE", namespace_labels, workload.labels});
  if (!excluder.empty())
    return fmt::format("webhook {} leaves the {} out, by {}", webhook.name, name_of(workload.kind), excluder);
  if (webhook.fails_open)
    return fmt::format("webhook {} has failurePolicy: Ignore, and so is passed by whenever it doesn't answer",
                       webhook.name);
  return "";
}

bool is_left_out_by_label(const Webhook& webhook, const std::optional<Labels>& namespace_labels, const Labels& labels,
                          std::string_view key) {
  const Selector& objects = webhook.match.objects;
  return what_excludes(webhook.match, {served_as(Kind::kDeployment), "UPDATE", namespace_labels, std::nullopt})
             .empty() &&
         !objects.matches(labels) && std::ranges::count(objects.requirements(), key, &Selector::Requirement::key) > 0;
}

}  // namespace inforce::rollout
