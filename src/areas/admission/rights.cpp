#include "areas/admission/rights.h"

#include "base/text.h"
#include "kube/api/resource.h"

namespace inforce::admission {
namespace {

void add_on_rules(const Verbs& verbs, Rights& rights) {
  for (const Resource& resource : {resources::kMutatingWebhooks, resources::kValidatingWebhooks,
                                   resources::kValidatingPolicies, resources::kValidatingPolicyBindings})
    rights.push_back({verbs, resource.full_name()});
}

Status add_backends_and_parameters(const RightsQuery& query, Rights& rights) {
  rights.push_back({{"list"}, resources::kEndpointSlices.full_name()});
  for (const char* resource : {"services", "endpoints"}) rights.push_back({{"get"}, resource});
  return add_on_each(query.resources, {"get", "list"}, "", rights);
}

Status add_dry_runs(const std::vector<std::string>& names, const RightsQuery& query, Rights& rights) {
  rights.push_back({{"get"}, "namespaces", query.namespace_name});
  for (const std::string& name : names) {
    if (contains(TRY(full_resource_name(name)), ".")) rights.push_back({{"get"}, resources::kApiServices.full_name()});
  }
  return add_on_each(names, {"create"}, query.namespace_name, rights);
}

Status add_one_audit(const RightsQuery& query, Rights& rights) {
  TRY(add_on_each(query.audited, {"list"}, query.namespace_name, rights));
  add_on_rules({"list"}, rights);
  for (const Resource& resource : {resources::kValidatingPolicies, resources::kValidatingPolicyBindings})
    rights.push_back({{"get"}, resource.full_name()});
  rights.push_back({{"get"}, kMetricsPage});
  TRY(add_backends_and_parameters(query, rights));
  return add_dry_runs(query.audited, query, rights);
}

}  // namespace

Status lint_rights(const RightsQuery& query, Rights& rights) {
  add_on_rules({"list"}, rights);
  for (const char* resource : {"namespaces", "pods"}) rights.push_back({{"list"}, resource});
  if (!query.resources.empty()) rights.push_back({{"get"}, resources::kCustomResourceDefinitions.full_name()});
  rights.push_back({{"get"}, "namespaces", query.namespace_name});
  rights.push_back({{"get"}, kMetricsPage});
  return add_backends_and_parameters(query, rights);
}

Status check_rights(const RightsQuery& query, Rights& rights) {
  if (!query.audited.empty()) TRY(add_one_audit(query, rights));
  return lint_rights(query, rights);
}

Status audit_rights(const RightsQuery& query, Rights& rights) {
  if (query.audited.empty()) return fail("name a resource to audit, such as pods");
  TRY(add_one_audit(query, rights));
  return add_on_each(query.audited, {"watch"}, query.namespace_name, rights);
}

Status wait_rights(const RightsQuery& query, Rights& rights) {
  if (query.resources.empty()) return fail("give --resource with the witness's resource, such as pods");
  add_on_rules({"create", "delete", "get", "list"}, rights);
  rights.push_back({{"patch"}, resources::kValidatingPolicies.full_name()});
  rights.push_back({{"list"}, resources::kLeases.full_name(), "kube-system"});
  rights.push_back({{"list"}, resources::kEndpointSlices.full_name(), "default"});
  for (const char* path : {kMetricsPage, kSliMetricsPage, kRequestsPage}) rights.push_back({{"get"}, path});
  return add_dry_runs(query.resources, query, rights);
}

Status apply_rights(const RightsQuery& query, Rights& rights) {
  add_on_rules({"patch"}, rights);
  return wait_rights(query, rights);
}

}  // namespace inforce::admission
