// What is read of Rollouts, workloads and their versions. The rest is dropped while it arrives.
#pragma once

#include "areas/rollout/api/kind.h"
#include "kube/api/mask.h"

namespace inforce::rollout {

// For all of these kinds, since an admission review may hold any of them.
Mask workload_mask();

// For a Rollout of any controller's that is to be judged. Its status is whole, or it can't be read.
Mask judged_mask();

Mask revision_mask();
// For history_of(kind).
Mask history_mask(Kind kind);

// For Services, routes, and whatever else a release looks up by its name.
Mask routed_mask();
Mask slice_mask();

Mask lease_mask();

}  // namespace inforce::rollout
