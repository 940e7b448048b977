#include "areas/admission/dry_run/dry_run.h"

#include "base/text.h"
#include "kube/client/api.h"
#include "kube/client/objects.h"

namespace inforce::admission {

Request dry_run(const Collection& collection, const Value& object) {
  return collection.create(
      to_json(object),
      {.field_manager = kFieldManager, .is_dry_run = true, .is_repeatable = true, .drops_warnings = true});
}

Status check_takes_dry_runs(Client& client, const ApiResource& resource) {
  if (!is_among("create", resource.verbs))
    return fail("{} can't be created, so no rule can be tried on them", resource.name);
  if (resource.group.empty()) return {};
  const auto service = Api<>(client, resources::kApiServices).get(resource.version + "." + resource.group);
  if (service && (*service)["spec"]["service"].is_set()) {
    return fail("{} is an aggregated API, whose own server runs admission and need not honour a dry run",
                resource.api_version());
  }
  return {};
}

}  // namespace inforce::admission
