// Which ReplicaSets the built-in controller must not raise. It gives every pod to a lone one, or else to the template's
// or the newest, and would do so before we could act. No I/O.
#pragma once

#include "areas/rollout/plan/split.h"

namespace inforce::rollout {

// Each returns a set whose fence is to go up or to come down, or null.
const PodSet* wrongly_fenced_in_a_release(const Roles& roles, IntOrPercent step);
// `is_protected` if a change of its template would start a release.
const PodSet* wrongly_fenced_outside_a_release(const Workload& workload, std::span<const PodSet> sets,
                                               bool is_protected);

}  // namespace inforce::rollout
