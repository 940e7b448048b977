#include "areas/gc/plan/served.h"

#include "areas/gc/policy/kinds.h"
#include "base/text.h"

namespace inforce::gc {

std::string full_name_of(const ApiResource& resource) { return resource.resource().full_name(); }

Result<ApiResource> deletable_resource(const Discovery& discovery, const std::string& given) {
  const ApiResource* resource = discovery.find(given);
  if (resource == nullptr) {
    return fail("the cluster serves no resource named {}{}", quote(given),
                discovery.failed.empty()
                    ? ""
                    : fmt::format(", unless in {}, which can't be discovered", discovery.failed.begin()->first));
  }
  const std::string name = full_name_of(*resource);
  for (const ApiResource& other : discovery.resources) {
    if (!contains(given, ".") && !resource->group.empty() && other.name == resource->name &&
        other.group != resource->group)
      return fail("{} could be {} or {}; give its group", quote(given), name, full_name_of(other));
  }
  if (!resource->is_namespaced || !is_among("delete", resource->verbs))
    return fail("{} are not objects of a namespace that can be deleted", name);
  return *resource;
}

Result<ApiResource> resource_of(const Discovery& discovery, const RetentionRule& rule) {
  ApiResource resource = TRY(in_context(rule.where, deletable_resource(discovery, rule.resource)));
  if (!rule.finish && known_kind(full_name_of(resource)) == nullptr)
    return fail("{}: when {} have finished is not known; say so under finished", rule.where, full_name_of(resource));
  return resource;
}

}  // namespace inforce::gc
