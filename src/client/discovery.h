// What a cluster serves. Features are decided by this, never by the version string.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "client/client.h"

namespace inforce {

struct ApiResource {
  std::string group;  // empty for the core group
  std::string version;
  std::string name;  // plural; a subresource is "pods/resize"
  std::string kind;
  bool is_namespaced = false;
  std::vector<std::string> verbs;
  std::vector<std::string> aliases;  // the singular and the short names

  [[nodiscard]] std::string api_version() const { return group.empty() ? version : group + "/" + version; }
  // Of its objects in that namespace, or in all if that is empty.
  [[nodiscard]] Result<std::string> path(std::string_view namespace_name) const;
};

struct Discovery {
  std::vector<ApiResource> resources;         // the core group first, and each group's preferred version first
  std::map<std::string, std::string> failed;  // group/version to cause; nothing is known of their resources

  // By a name as kubectl takes it: pods, pod, po, Pod, or with a group, as in deployments.apps.
  [[nodiscard]] const ApiResource* find(std::string_view name) const;
};

// Fails only if the list of groups can't be read.
ApiResult<Discovery> discover(Client& client);

// The resource behind a manifest's apiVersion and kind, in one request. A 404 if the cluster doesn't serve it.
ApiResult<ApiResource> discover_kind(Client& client, std::string_view api_version, std::string_view kind);

}  // namespace inforce
