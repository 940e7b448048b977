// Reads the cgroups of the node that this process runs on.
#pragma once

#include "areas/limits/evidence/readers/kubelets.h"

namespace inforce::limits {

// If `usage_of` is a container's id, with its memory usage.
Result<NodeCgroups> read_local_tree(const std::string& root, const std::string& usage_of);

class LocalTree : public NodeReader {
 public:
  LocalTree(Client& client, std::string root) : root_(std::move(root)), kubelets_(client) {}

  void read_cgroups(const std::string& node, const std::string& usage_of, OnCgroups done) override;
  void read_kubelet_config(const std::string& node, OnConfig done) override {
    kubelets_.read_kubelet_config(node, std::move(done));
  }

 private:
  std::string root_;
  ProxiedKubelets kubelets_;  // their settings are not in the tree
};

}  // namespace inforce::limits
