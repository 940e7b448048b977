#include "areas/gc/rights.h"

#include <algorithm>

#include "areas/gc/cluster/cron_job.h"
#include "areas/gc/memory/distribution.h"
#include "areas/gc/policy/kinds.h"
#include "areas/gc/resources/declared.h"

namespace inforce::gc {
namespace {

Status add_resource(const std::string& given, const Verbs& verbs, const std::string& namespace_name, Rights& rights) {
  const std::string resource = TRY(full_resource_name(given));
  const KnownKind* kind = known_kind(resource);
  rights.push_back({verbs, resource, namespace_name});
  for (const std::string related : kRelatedResources) {
    if (related != "secrets" || (kind != nullptr && kind->owns_secrets))
      TRY(add_on_each({related}, {"list"}, namespace_name, rights));
  }
  return {};
}

// Each command calls this once, as the policy may come on standard input.
Result<Declared> declared_by(const RightsQuery& query) {
  return query.policy_file.empty() ? Declared{} : read_declared(query.policy_file);
}

Status add_retention(const RightsQuery& query, const Declared& declared, const Verbs& verbs, Rights& rights) {
  if (query.policy_file.empty()) return fail("give --policy, as its rules say what is read and deleted");
  rights.push_back({{"get"}, "namespaces", "", "kube-system"});
  for (const RetentionRule& rule : TRY(declared.policy_file())->rules) {
    if (rule.namespaces.empty()) rights.push_back({{"list"}, "namespaces"});
    for (const std::string& name : rule.namespaces.empty() ? std::vector<std::string>{""} : rule.namespaces) {
      if (!name.empty()) rights.push_back({{"get"}, "namespaces", "", name});
      TRY(add_resource(rule.resource, verbs, name, rights));
    }
  }
  return {};
}

// For the resources that --resource and --policy name, or else for the runs of the kinds that we know.
Status add_retention_resources(const RightsQuery& query, const Declared& declared, const Verbs& verbs,
                               const std::string& namespace_name, Rights& rights) {
  std::vector<std::string> names = query.resources;
  for (const PolicyResource& policy : declared.resources) {
    std::ranges::copy(policy.spec.tenants.resources, std::back_inserter(names));
    std::ranges::transform(policy.spec.rules, std::back_inserter(names), &RetentionRule::resource);
  }
  if (names.empty()) names = {"pipelineruns", "taskruns", "customruns", "workflows", "jobs"};
  for (const std::string& name : names) TRY(add_resource(name, verbs, namespace_name, rights));
  rights.push_back({namespace_name.empty() ? Verbs{"get", "list"} : Verbs{"get"}, "namespaces", namespace_name});
  rights.push_back({{"list"}, kClusterRetentionPolicies.full_name()});
  rights.push_back({{"list"}, kRetentionPolicies.full_name(), namespace_name});
  return {};
}

bool is_about_resources(const RightsQuery& query, const Declared& declared) {
  return query.policy_file.empty() ? query.is_in_cluster : !declared.policy;
}

}  // namespace

Status plan_rights(const RightsQuery& query, Rights& rights) {
  const Declared declared = TRY(declared_by(query));
  return is_about_resources(query, declared)
             ? add_retention_resources(query, declared, {"list"}, query.namespace_name, rights)
             : add_retention(query, declared, {"list"}, rights);
}

Status run_rights(const RightsQuery& query, Rights& rights) {
  return add_retention(query, TRY(declared_by(query)), {"delete", "list"}, rights);
}

Status distribution_rights(const RightsQuery& query, Rights& rights) {
  for (const char* resource : kCountedResources) rights.push_back({{"list"}, resource});
  if (query.policy_file.empty()) return {};
  const Declared declared = TRY(read_declared(query.policy_file));
  for (const RetentionRule& rule : TRY(declared.policy_file())->rules)
    TRY(add_on_each({rule.resource}, {"list"}, "", rights));
  return {};
}

Status controller_rights(const RightsQuery& query, Rights& rights) {
  rights.push_back({{"create"}, "events"});
  rights.push_back({{"create"}, resources::kCustomResourceDefinitions.full_name()});
  for (const Resource& resource : {kClusterRetentionPolicies, kRetentionPolicies}) {
    rights.push_back({{"watch"}, resource.full_name()});
    rights.push_back({{"patch"}, resource.full_name("status")});
    rights.push_back({{"get", "update"}, resources::kCustomResourceDefinitions.full_name(), "", resource.full_name()});
  }
  return add_retention_resources(query, TRY(declared_by(query)), {"delete", "list"}, "", rights);
}

Status status_rights(const RightsQuery& query, Rights& rights) {
  const bool has_resources = is_about_resources(query, TRY(declared_by(query)));
  if (has_resources || query.is_in_cluster) rights.push_back({{"list"}, kClusterRetentionPolicies.full_name()});
  if (has_resources) rights.push_back({{"list"}, kRetentionPolicies.full_name(), query.namespace_name});
  if ((has_resources && !query.policy_file.empty()) || (!query.is_in_cluster && query.cron_job.empty())) return {};
  const std::string home = TRY(parse_cron_job_name(query.cron_job)).namespace_name;
  rights.push_back({{"get"}, "namespaces", "", "kube-system"});
  rights.push_back({{"get"}, resources::kConfigMaps.full_name(), home});
  for (const Resource& resource : {resources::kCronJobs, resources::kJobs})
    rights.push_back({{"list"}, resource.full_name(), home});
  return {};
}

Status host_rights(const RightsQuery& query, Rights& /*rights*/) {
  if (!query.policy_file.empty()) TRY(read_declared(query.policy_file));
  return {};
}

}  // namespace inforce::gc
