// A StatefulSet or a DaemonSet has no object for each version's pods. Its PodSets are counted from the pods. No I/O.
#pragma once

#include <vector>

#include "areas/rollout/api/objects.h"
#include "areas/rollout/api/pod.h"

namespace inforce::rollout {

// With no pods yet.
PodSet read_revision(const Value& controller_revision);

// Also tells each pod whether it is available or stuck, and gives it its set's hash. Pods whose revision is gone get a
// set with no fingerprint.
std::vector<PodSet> sets_of_revisions(const Workload& workload, std::vector<PodSet> revisions, std::vector<Pod>& pods,
                                      Time now);

// When the next of these pods will be available or stuck by the time alone.
std::optional<Time> next_change(const Workload& workload, std::span<const Pod> pods, Time now);

}  // namespace inforce::rollout
