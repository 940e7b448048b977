// Where the area's objects are in the API. An empty namespace stands for all.
#pragma once

#include <string>

#include "base/text.h"
#include "rollout/objects.h"

namespace inforce::rollout {

inline std::string collection_path(std::string_view api_version, std::string_view namespace_name,
                                   std::string_view resource) {
  return fmt::format("/apis/{}/{}{}", api_version,
                     namespace_name.empty() ? "" : "namespaces/" + url_encode(namespace_name) + "/", resource);
}

inline std::string rollouts_in(std::string_view home) { return collection_path(kApiVersion, home, "rollouts"); }
inline std::string deployments_in(std::string_view home) { return collection_path("apps/v1", home, "deployments"); }
inline std::string replica_sets_in(std::string_view home) { return collection_path("apps/v1", home, "replicasets"); }

inline std::string path_of(const Rollout& rollout) {
  return rollouts_in(rollout.meta.namespace_name) + "/" + url_encode(rollout.meta.name);
}
inline std::string path_of(const Deployment& deployment) {
  return deployments_in(deployment.meta.namespace_name) + "/" + url_encode(deployment.meta.name);
}
inline std::string path_of(const ReplicaSet& set) {
  return replica_sets_in(set.meta.namespace_name) + "/" + url_encode(set.meta.name);
}

}  // namespace inforce::rollout
