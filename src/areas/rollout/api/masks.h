// What is read of Rollouts, Deployments and ReplicaSets. The rest is dropped while it arrives.
#pragma once

#include "kube/api/mask.h"

namespace inforce::rollout {

// For all three kinds, since an admission review may hold any of them.
Mask workload_mask();

// For a Rollout of any controller's that is to be judged. Its status is whole, or it can't be read.
Mask judged_mask();

Mask lease_mask();

}  // namespace inforce::rollout
