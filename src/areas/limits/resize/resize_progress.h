// How far a resize has come, from the pod's status and then from the kernel. No I/O.
#pragma once

#include "areas/limits/judge/judge.h"
#include "areas/limits/resize/resize_request.h"

namespace inforce::limits {

// Whether the node has granted the container's spec.
bool is_allocated(const Pod& pod, const Container& container, const std::vector<ResourceChange>& changes);

struct KernelView {
  std::vector<Finding> held;  // all on the changed resources, of the container and of the pod's own cgroup
  std::vector<Finding> wrong;
  std::vector<Finding> unknown;
};
// `judgement` must list what is in force too.
KernelView view_of(const Judgement& judgement, const std::string& container,
                   const std::vector<ResourceChange>& changes);

}  // namespace inforce::limits
