#include "areas/rollout/rights.h"

#include "areas/rollout/analysis/spec.h"
#include "areas/rollout/api/objects.h"
#include "areas/rollout/check/guards.h"
#include "areas/rollout/install/install.h"
#include "areas/rollout/install/kruise.h"

namespace inforce::rollout {
namespace {

Right on_our_webhook(const Verbs& verbs) { return {verbs, resources::kMutatingWebhooks.full_name(), "", kWebhookName}; }

void add_workloads(const Verbs& verbs, const std::string& namespace_name, Rights& rights) {
  for (const Kind kind : kKinds) rights.push_back({verbs, resource_of(kind).full_name(), namespace_name});
}

void add_versions(const std::string& namespace_name, Rights& rights) {
  for (const Resource& resource : {resources::kReplicaSets, resources::kControllerRevisions, resources::kPods})
    rights.push_back({{"list"}, resource.full_name(), namespace_name});
}

void add_traffic(const std::string& namespace_name, const std::string& routes_in, Rights& rights) {
  for (const Resource& resource : {resources::kServices, resources::kEndpointSlices})
    rights.push_back({{"list"}, resource.full_name(), namespace_name});
  for (const Resource& resource : {resources::kHttpRoutes, resources::kIngresses})
    rights.push_back({{"list"}, resource.full_name(), routes_in});
}

void add_one_release(const RightsQuery& query, Rights& rights) {
  rights.push_back({{"get", "list"}, kRollouts.full_name(), query.namespace_name});
  add_workloads({"get"}, query.namespace_name, rights);
  add_versions(query.namespace_name, rights);
}

void add_one_rollout(const RightsQuery& query, Rights& rights) {
  add_one_release(query, rights);
  rights.push_back(on_our_webhook({"get"}));
}

void add_guards(const RightsQuery& query, Rights& rights) {
  rights.push_back(on_our_webhook({"get"}));
  rights.push_back({{"list"}, resources::kMutatingWebhooks.full_name()});
  rights.push_back({{"get"}, "namespaces", query.namespace_name});
  for (const char* name : {kLeaseName, kKruiseLeaseName})
    rights.push_back({{"list"}, resources::kLeases.full_name(), "", name});
}

void add_looking_for_kruise(const Verbs& verbs, Rights& rights) {
  for (const Resource& resource : {resources::kDeployments, resources::kLeases})
    rights.push_back({{"list"}, resource.full_name()});
  for (const auto& [resource, name] : kKruiseWebhooks) rights.push_back({verbs, resource.full_name(), "", name});
}

}  // namespace

Status check_rights(const RightsQuery& query, Rights& rights) {
  for (const Resource& resource : {kRollouts, kArgoRollouts, resources::kServiceAccounts})
    rights.push_back({{"list"}, resource.full_name(), query.namespace_name});
  add_workloads({"list"}, query.namespace_name, rights);
  add_versions(query.namespace_name, rights);
  add_traffic(query.namespace_name, "", rights);
  add_guards(query, rights);
  rights.push_back({{"list"}, resources::kLeases.full_name(), "", kArgoLeaseName});
  return {};
}

Status status_rights(const RightsQuery& query, Rights& rights) {
  add_one_rollout(query, rights);
  add_traffic(query.namespace_name, query.namespace_name, rights);
  add_guards(query, rights);
  return {};
}

Status wait_rights(const RightsQuery& query, Rights& rights) {
  add_one_release(query, rights);
  return {};
}

Status restore_rights(const RightsQuery& query, Rights& rights) {
  add_workloads({"patch"}, query.namespace_name, rights);
  return decision_rights(query, rights);
}

Status decision_rights(const RightsQuery& query, Rights& rights) {
  add_one_rollout(query, rights);
  rights.push_back({{"patch"}, kRollouts.full_name("status"), query.namespace_name});
  return {};
}

Status pause_rights(const RightsQuery& query, Rights& rights) {
  add_one_rollout(query, rights);
  rights.push_back({{"patch"}, kRollouts.full_name(), query.namespace_name});
  return {};
}

Status takeover_rights(const RightsQuery& /*query*/, Rights& rights) {
  add_looking_for_kruise({"delete", "get"}, rights);
  rights.push_back({{"get", "update"}, resources::kCustomResourceDefinitions.full_name(), "", kRollouts.full_name()});
  rights.push_back({{"patch"}, resources::kCustomResourceDefinitions.full_name("status"), "", kRollouts.full_name()});
  rights.push_back({{"list"}, kRollouts.full_name()});
  add_workloads({"list"}, "", rights);
  rights.push_back({{"patch"}, kRollouts.full_name("status")});
  rights.push_back({{"create"}, resources::kMutatingWebhooks.full_name()});
  return {};
}

Status uninstall_rights(const RightsQuery& query, Rights& rights) {
  for (const Resource& resource : {kRollouts, resources::kReplicaSets})
    rights.push_back({{"list", "patch"}, resource.full_name()});
  add_workloads({"list", "patch"}, "", rights);
  rights.push_back({{"list"}, resources::kControllerRevisions.full_name()});
  rights.push_back({{"get", "update"}, resources::kCustomResourceDefinitions.full_name(), "", kRollouts.full_name()});
  rights.push_back({{"delete", "list", "patch"}, resources::kServices.full_name()});
  rights.push_back({{"delete", "list"}, resources::kIngresses.full_name()});
  rights.push_back({{"list", "patch"}, resources::kHttpRoutes.full_name()});
  rights.push_back(on_our_webhook({"delete", "get"}));
  rights.push_back({{"delete", "get"}, resources::kLeases.full_name(), query.namespace_name, kLeaseName});
  rights.push_back({{"delete"}, "secrets", query.namespace_name, kSecretName});
  return {};
}

Status controller_rights(const RightsQuery& query, Rights& rights) {
  const std::string& own_namespace = query.namespace_name;
  add_looking_for_kruise({"get"}, rights);
  rights.push_back({{"list", "patch", "watch"}, kRollouts.full_name()});
  rights.push_back({{"patch"}, kRollouts.full_name("status")});
  rights.push_back({{"get"}, resources::kDeployments.full_name()});
  add_workloads({"list", "patch", "watch"}, "", rights);
  rights.push_back({{"patch"}, resources::kStatefulSets.full_name("status")});
  rights.push_back({{"list", "watch"}, resources::kControllerRevisions.full_name()});
  rights.push_back({{"create", "delete", "list", "patch", "watch"}, resources::kReplicaSets.full_name()});
  // The first is for blockOwnerDeletion, on clusters that enforce the right to set it.
  for (const char* resource : {"deployments/finalizers.apps", "replicasets/scale.apps"})
    rights.push_back({{"update"}, resource});
  rights.push_back({{"create"}, "events"});
  // RBAC can't hold a creation to one name.
  for (const auto& [resource, namespace_name, name] :
       {std::tuple(resources::kMutatingWebhooks.full_name(), std::string(), std::string(kWebhookName)),
        {resources::kCustomResourceDefinitions.full_name(), "", kRollouts.full_name()},
        {"secrets", own_namespace, kSecretName}}) {
    rights.push_back({{"create"}, resource, namespace_name});
    rights.push_back({{"get", "update"}, resource, namespace_name, name});
  }
  rights.push_back(on_our_webhook({"list", "watch"}));
  rights.push_back({{"list", "watch"}, "namespaces"});
  rights.push_back({{"delete", "list", "patch", "watch"}, "pods"});
  for (const Resource& resource : {resources::kServices, resources::kIngresses})
    rights.push_back({{"create", "delete", "get", "list", "patch", "watch"}, resource.full_name()});
  rights.push_back({{"get", "list", "patch", "watch"}, resources::kHttpRoutes.full_name()});
  rights.push_back({{"list", "watch"}, resources::kEndpointSlices.full_name()});
  for (const Resource& resource : {resources::kGateways, resources::kIngressClasses, kAnalyses})
    rights.push_back({{"get"}, resource.full_name()});
  rights.push_back({{"get", "update"}, resources::kCustomResourceDefinitions.full_name(), "", kAnalyses.full_name()});
  return {};
}

}  // namespace inforce::rollout
