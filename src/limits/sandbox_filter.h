// Spares a walk of the cgroup tree the containers that a pod's status doesn't name: its sandbox, for one.
#pragma once

#include <string>
#include <unordered_set>

#include "api/pod.h"
#include "host/cgroup_path.h"
#include "host/cgroup_tree.h"

namespace inforce::limits {

class SandboxFilter {
 public:
  void add(const std::vector<Pod>& pods) {
    for (const Pod& pod : pods) {
      pods_.insert(pod.uid);
      for (const Container& container : pod.containers) containers_.insert(container.id);
    }
  }

  // Other pods' containers are still read, since they show the node's habits.
  bool operator()(const CgroupOwner& owner) const {
    return pods_.contains(owner.pod_uid) && !containers_.contains(owner.container_id);
  }

 private:
  std::unordered_set<std::string> pods_;
  std::unordered_set<std::string> containers_;
};

inline Result<NodeCgroups> read_tree_for(const std::string& root, const std::vector<Pod>& pods) {
  SandboxFilter sandboxes;
  sandboxes.add(pods);
  return read_cgroup_tree(root, std::move(sandboxes));
}

}  // namespace inforce::limits
