// What is judged of the nodes.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "areas/workload/inventory/label_set.h"
#include "kube/api/mask.h"

namespace inforce::workload {

struct Taint {
  Symbol key;
  Symbol value;
  Symbol effect;
};

struct Node {
  LabelSet labels;
  std::vector<Taint> taints;  // that keep pods away
  Symbol platform;            // such as linux/amd64; empty if it has not said
  bool is_cordoned = false;
  Symbol runtime;  // such as containerd
};

struct Nodes {
  std::map<std::string_view, Node> by_name;
  std::set<std::pair<std::string, std::string>> aliases;  // two digests under which one node holds one image
  std::map<std::string, std::string, std::less<>> sizes;  // by digest and platform

  static Mask mask(bool with_images);
  // Of its images, it keeps only what bears on those digests.
  void add(const Value& node, const std::set<std::string_view>& digests, Symbols& symbols);
  [[nodiscard]] const Node* find(Symbol name) const;
};

// sha256:… of an image's name or id.
inline std::string_view digest_of(std::string_view image) { return image.substr(image.find_last_of("@/") + 1); }

}  // namespace inforce::workload
