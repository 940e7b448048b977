// What a cluster serves. Features are decided by this, never by the version string.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "kube/client/collection.h"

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
  // It points into this.
  [[nodiscard]] Resource resource() const {
    return {group, version, name, kind, is_namespaced ? Resource::Scope::kNamespaced : Resource::Scope::kCluster};
  }
};

// For a resource that every cluster serves, with no verbs or aliases.
inline ApiResource to_api_resource(const Resource& resource) {
  return {std::string(resource.group), std::string(resource.version), std::string(resource.name),
          std::string(resource.kind), resource.scope == Resource::Scope::kNamespaced};
}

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

// Whether the cluster serves it, such as "resize" of pods.
ApiResult<bool> serves(Client& client, const Resource& resource, std::string_view subresource = "");

}  // namespace inforce
