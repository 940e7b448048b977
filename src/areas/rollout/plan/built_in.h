// A model of the cluster around our controller, for `rollout simulate` and the property tests.
#pragma once

#include <vector>

#include "areas/rollout/plan/split.h"

namespace inforce::rollout {

// What kube-controller-manager does to the ReplicaSets of a held Deployment, until it rests. They are oldest first.
void run_built_in_controller(const Deployment& deployment, std::vector<ReplicaSet>& sets);

// What the API server makes of our write. `move` must point into `sets`.
void apply(const Move& move, const Deployment& deployment, Time now, std::vector<ReplicaSet>& sets);

}  // namespace inforce::rollout
