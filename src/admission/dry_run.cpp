#include "admission/dry_run.h"

#include "base/text.h"
#include "client/objects.h"

namespace inforce::admission {

Request dry_run(const std::string& collection, const Node& object) {
  return {.method = "POST",
          .target = collection + "?dryRun=All&fieldManager=inforce",
          .body = to_json(object),
          .is_repeatable = true,
          .on_warning = [](const std::string&) {}};
}

Status check_takes_dry_runs(Client& client, const ApiResource& resource) {
  if (!is_among("create", resource.verbs))
    return fail("{} can't be created, so no rule can be tried on them", resource.name);
  if (resource.group.empty()) return {};
  const auto service = get_object(
      client, "/apis/apiregistration.k8s.io/v1/apiservices/" + url_encode(resource.version + "." + resource.group));
  if (service && (*service)["spec"]["service"].is_set()) {
    return fail("{} is an aggregated API, whose own server runs admission and need not honour a dry run",
                resource.api_version());
  }
  return {};
}

}  // namespace inforce::admission
