#include "areas/gc/rights.h"

#include "areas/gc/memory/distribution.h"
#include "areas/gc/policy/kinds.h"

namespace inforce::gc {
namespace {

Status add_retention(const RightsQuery& query, const Verbs& verbs, Rights& rights) {
  if (query.policy_file.empty()) return fail("give --policy, as its rules say what is read and deleted");
  const Policy policy = TRY(read_policy(query.policy_file));
  rights.push_back({{"get"}, "namespaces", "", "kube-system"});
  for (const RetentionRule& rule : policy.rules) {
    if (rule.namespaces.empty()) rights.push_back({{"list"}, "namespaces"});
    const std::string resource = TRY(full_resource_name(rule.resource));
    const KnownKind* kind = known_kind(resource);
    for (const std::string& name : rule.namespaces.empty() ? std::vector<std::string>{""} : rule.namespaces) {
      if (!name.empty()) rights.push_back({{"get"}, "namespaces", "", name});
      rights.push_back({verbs, resource, name});
      for (const std::string related : kRelatedResources) {
        if (related != "secrets" || (kind != nullptr && kind->owns_secrets))
          TRY(add_on_each({related}, {"list"}, name, rights));
      }
    }
  }
  return {};
}

}  // namespace

Status plan_rights(const RightsQuery& query, Rights& rights) { return add_retention(query, {"list"}, rights); }

Status run_rights(const RightsQuery& query, Rights& rights) { return add_retention(query, {"delete", "list"}, rights); }

Status distribution_rights(const RightsQuery& query, Rights& rights) {
  for (const char* resource : kCountedResources) rights.push_back({{"list"}, resource});
  if (query.policy_file.empty()) return {};
  const Policy policy = TRY(read_policy(query.policy_file));
  for (const RetentionRule& rule : policy.rules) TRY(add_on_each({rule.resource}, {"list"}, "", rights));
  return {};
}

Status host_rights(const RightsQuery& query, Rights& /*rights*/) {
  if (!query.policy_file.empty()) TRY(read_policy(query.policy_file));
  return {};
}

}  // namespace inforce::gc
