#include "areas/admission/rights.h"

#include "areas/admission/dry_run/next_pod.h"
#include "areas/admission/rules/rules.h"
#include "base/text.h"
#include "kube/api/resource.h"

namespace inforce::admission {
namespace {

void add_on_rules(const Verbs& verbs, Rights& rights) {
  for (const RuleKind kind : kRuleKinds) rights.push_back({verbs, resource_of(kind).full_name()});
}

void add_on_bounds(const Verbs& verbs, const std::string& namespace_name, Rights& rights) {
  for (const Resource& resource : {resources::kResourceQuotas, resources::kLimitRanges})
    rights.push_back({verbs, resource.full_name(), namespace_name});
}

Status add_next_pods(const RightsQuery& query, Rights& rights) {
  for (const std::string& given : query.audited) {
    const std::string name = TRY(full_resource_name(given));
    for (const Resource& workload : kWorkloads) {
      if (name != "pods" && name != workload.full_name()) continue;
      rights.push_back({{"list"}, workload.full_name(), query.namespace_name});
      rights.push_back({{"create"}, "pods", query.namespace_name});
    }
  }
  return {};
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
  add_on_bounds({"list"}, query.namespace_name, rights);
  TRY(add_next_pods(query, rights));
  TRY(add_backends_and_parameters(query, rights));
  return add_dry_runs(query.audited, query, rights);
}

}  // namespace

Status lint_rights(const RightsQuery& query, Rights& rights) {
  add_on_rules({"list"}, rights);
  add_on_bounds({"list"}, query.namespace_name, rights);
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
  add_on_rules({"create", "delete", "get", "list"}, rights);
  for (const Resource& policies : {resources::kValidatingPolicies, resources::kMutatingPolicies})
    rights.push_back({{"patch"}, policies.full_name()});
  // A sentinel policy takes these as its parameters, and the server lets only those make one who may read them all.
  add_on_bounds({"get", "list"}, "", rights);
  rights.push_back({{"get", "list"}, "namespaces"});
  rights.push_back({{"create"}, "podtemplates", query.namespace_name});
  if (query.resources.empty()) rights.push_back({{"create"}, "pods", query.namespace_name});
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
