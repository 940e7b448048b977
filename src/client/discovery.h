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
};

struct Discovery {
  std::vector<ApiResource> resources;         // the core group first, and each group's preferred version first
  std::map<std::string, std::string> failed;  // group/version to cause; nothing is known of their resources

  // By a name as kubectl takes it: pods, pod, po, Pod, or with a group, as in deployments.apps.
  [[nodiscard]] const ApiResource* find(std::string_view name) const;
};

// Fails only if the list of groups can't be read.
ApiResult<Discovery> discover(Client& client);

}  // namespace inforce
