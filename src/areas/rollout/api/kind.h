// The kinds of workload that can be released.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "kube/api/resource.h"

namespace inforce::rollout {

enum class Kind { kDeployment, kStatefulSet, kDaemonSet };
inline constexpr std::array kKinds{Kind::kDeployment, Kind::kStatefulSet, Kind::kDaemonSet};

constexpr const Resource& resource_of(Kind kind) {
  if (kind == Kind::kDeployment) return resources::kDeployments;
  return kind == Kind::kStatefulSet ? resources::kStatefulSets : resources::kDaemonSets;
}

// Where it keeps the templates that it has had.
constexpr const Resource& history_of(Kind kind) {
  return kind == Kind::kDeployment ? resources::kReplicaSets : resources::kControllerRevisions;
}

// The label by which its pods name their version.
constexpr std::string_view hash_label_of(Kind kind) {
  return kind == Kind::kDeployment ? "pod-template-hash" : "controller-revision-hash";
}

constexpr std::string_view name_of(Kind kind) { return resource_of(kind).kind; }

constexpr std::optional<Kind> kind_named(std::string_view name) {
  for (const Kind kind : kKinds) {
    if (name_of(kind) == name) return kind;
  }
  return std::nullopt;
}

// Tells a workload from all others in a cluster, as shop/web or shop/statefulsets/db.
inline std::string key_of(Kind kind, std::string_view namespace_name, std::string_view name) {
  if (kind == Kind::kDeployment && name.find('/') == std::string_view::npos)
    return fmt::format("{}/{}", namespace_name, name);
  return fmt::format("{}/{}/{}", namespace_name, resource_of(kind).name, name);
}

}  // namespace inforce::rollout
