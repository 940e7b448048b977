// Reads a cgroup tree with the help of the pods that should be in it.
#pragma once

#include <string>
#include <unordered_map>
#include <unordered_set>

#include "areas/limits/judge/expected.h"
#include "node/cgroup/cgroup_path.h"
#include "node/linux/cgroup_tree.h"

namespace inforce::limits {

class KnownContainers {
 public:
  void add(const std::vector<Pod>& pods) {
    for (const Pod& pod : pods) {
      pods_.insert(pod.uid);
      for (const Container& container : pod.containers)
        is_limited_[container.id] = container_limits(pod, container).memory.has_value();
    }
  }

  // Drops the containers that a pod's status doesn't name: its sandbox, for one. Other pods' containers stay, since
  // they show the node's habits.
  void narrow(NodeCgroups& node) const {
    std::erase_if(node.cgroups, [this](const Cgroup& one) { return is_unnamed(one.pod_uid, one.container_id); });
    for (Cgroup& cgroup : node.cgroups) {
      const auto known = is_limited_.find(cgroup.container_id);
      cgroup.is_declared_limited = !cgroup.container_id.empty() && known != is_limited_.end() && known->second;
    }
  }

  // Likewise, and it doesn't open what it drops.
  [[nodiscard]] Result<NodeCgroups> read_tree(const std::string& root) const {
    NodeCgroups node = TRY(read_cgroup_tree(
        root, [this](const CgroupOwner& owner) { return is_unnamed(owner.pod_uid, owner.container_id); }));
    narrow(node);
    return node;
  }

 private:
  [[nodiscard]] bool is_unnamed(const std::string& pod_uid, const std::string& container_id) const {
    return !container_id.empty() && pods_.contains(pod_uid) && !is_limited_.contains(container_id);
  }

  std::unordered_set<std::string> pods_;
  std::unordered_map<std::string, bool> is_limited_;  // in memory, by the container's id
};

inline Result<NodeCgroups> read_tree_for(const std::string& root, const std::vector<Pod>& pods) {
  KnownContainers containers;
  containers.add(pods);
  return containers.read_tree(root);
}

}  // namespace inforce::limits
