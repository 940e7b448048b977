// Which pods a command is about.
#pragma once

#include <string>

#include "kube/api/pod/pod.h"
#include "kube/api/selector.h"

namespace inforce {

// An empty part leaves nothing out.
struct PodScope {
  std::string namespace_name;
  std::string name;
  std::string node;
  Selector selector;

  // With a selector, the pod must have been read with its labels.
  [[nodiscard]] bool holds(const Pod& pod) const {
    return (namespace_name.empty() || pod.namespace_name == namespace_name) && (name.empty() || pod.name == name) &&
           (node.empty() || pod.node == node) && selector.matches(pod.labels ? *pod.labels : Labels{});
  }

  [[nodiscard]] bool takes_whole_nodes() const { return namespace_name.empty() && name.empty() && selector.is_empty(); }
};

}  // namespace inforce
