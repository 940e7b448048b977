// A model of the cluster around our controller, for `rollout simulate` and the property tests.
#pragma once

#include <vector>

#include "areas/rollout/plan/action.h"

namespace inforce::rollout {

// What kube-controller-manager does to the ReplicaSets of a held Deployment, until it rests. They are oldest first.
void run_built_in_controller(const Workload& workload, std::vector<PodSet>& sets);

// What the API server makes of our write. `move` must point into `sets`. `patched_hash` is that of a set that it
// creates with a patch.
void apply(const Move& move, const Workload& workload, Time now, std::vector<PodSet>& sets,
           const std::string& patched_hash = "");

}  // namespace inforce::rollout
