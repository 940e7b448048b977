#include "areas/rollout/workloads/fence.h"

namespace inforce::rollout {

const PodSet* wrongly_fenced_in_a_release(const Roles& roles, IntOrPercent step) {
  const PodSet* newest = nullptr;
  for (const PodSet& set : roles.sets) newest = &set == roles.stable ? newest : &set;
  for (const PodSet& set : roles.sets) {
    const bool may_have_all = &set == roles.stable || (&set == roles.canary && step == kAllPods);
    const bool could_be_picked = set.replicas > 0 || &set == roles.canary ||
                                 set.fingerprint == roles.workload.fingerprint || &set == newest ||
                                 roles.workload.replicas == 0;
    if (set.is_fenced ? may_have_all : !may_have_all && could_be_picked) return &set;
  }
  return nullptr;
}

// A release that begins with no pods is out of our hands until a controller leads, so its fences go up beforehand.
const PodSet* wrongly_fenced_outside_a_release(const Workload& workload, std::span<const PodSet> sets,
                                               bool is_protected) {
  const PodSet* current = Roles(workload, sets, "").canary;
  for (const PodSet& set : sets) {
    const bool is_history = current != nullptr && set.replicas == 0 && set.fingerprint != workload.fingerprint;
    const bool could_be_picked =
        workload.replicas == 0 || (&set == &sets.back() && current != nullptr && set.revision < current->revision);
    if (set.is_fenced != (is_protected && is_history && could_be_picked)) return &set;
  }
  return nullptr;
}

}  // namespace inforce::rollout
