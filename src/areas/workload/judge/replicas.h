// workload/replicas, for a Deployment, a StatefulSet or a DaemonSet.
#pragma once

#include "areas/workload/judge/causes.h"
#include "areas/workload/judge/declared.h"

namespace inforce::workload {

// None for one that is held or being deleted. It notes in the workload whether its pods are being replaced.
std::optional<Finding> judge_replicas(const Declared& declared, Workload& workload, const Judging& judging,
                                      const FindRefusal& find_refusal);

}  // namespace inforce::workload
