// The pod that a workload's controller would create next. No I/O.
#pragma once

#include <array>
#include <optional>

#include "base/document/document.h"
#include "kube/api/resource.h"

namespace inforce::admission {

inline constexpr std::array kWorkloads{resources::kDeployments, resources::kStatefulSets, resources::kDaemonSets,
                                       resources::kReplicaSets, resources::kCronJobs,     resources::kJobs};

// None if it wants no more pods, or if another of kWorkloads owns it and so speaks for it. Needs the workload's `kind`.
std::optional<Value> next_pod_of(const Value& workload);

}  // namespace inforce::admission
