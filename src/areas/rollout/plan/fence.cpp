#include "areas/rollout/plan/fence.h"

namespace inforce::rollout {

const ReplicaSet* wrongly_fenced_in_a_release(const Workload& workload, IntOrPercent step) {
  const ReplicaSet* newest = nullptr;
  for (const ReplicaSet& set : workload.sets) newest = &set == workload.stable ? newest : &set;
  for (const ReplicaSet& set : workload.sets) {
    const bool may_have_all = &set == workload.stable || (&set == workload.canary && step == kAllPods);
    const bool could_be_picked =
        set.replicas > 0 || &set == workload.canary || &set == newest || workload.deployment.replicas == 0;
    if (set.is_fenced ? may_have_all : !may_have_all && could_be_picked) return &set;
  }
  return nullptr;
}

// A release that begins with no pods is out of our hands until a controller leads, so its fences go up beforehand.
const ReplicaSet* wrongly_fenced_outside_a_release(const Deployment& deployment, std::span<const ReplicaSet> sets,
                                                   bool is_protected) {
  const ReplicaSet* current = Workload(deployment, sets, "").canary;
  for (const ReplicaSet& set : sets) {
    const bool is_history = current != nullptr && set.replicas == 0 && set.fingerprint != deployment.fingerprint;
    const bool could_be_picked =
        deployment.replicas == 0 || (&set == &sets.back() && current != nullptr && set.revision < current->revision);
    if (set.is_fenced != (is_protected && is_history && could_be_picked)) return &set;
  }
  return nullptr;
}

}  // namespace inforce::rollout
