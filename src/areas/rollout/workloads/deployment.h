// Sizes a held Deployment's ReplicaSets. No I/O.
#pragma once

#include "areas/rollout/workloads/driver.h"

namespace inforce::rollout {

// One write inside maxSurge and maxUnavailable. `excused` stable pods may be unavailable, even if that is more.
std::optional<Move> next_move(const Roles& roles, IntOrPercent step, Count excused = 0);

// At zero replicas: an empty set to which the built-in controller would give every pod, if the same write brought a new
// template and more replicas.
const PodSet* rolled_back_at_zero(const Workload& workload, std::span<const PodSet> sets);

}  // namespace inforce::rollout
