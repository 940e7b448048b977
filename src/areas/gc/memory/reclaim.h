// One bounded reclaim, only below the target and only on the listed cgroups. It never loops, kills or restarts.
#pragma once

#include "areas/gc/host/install_paths.h"
#include "areas/gc/policy/policy.h"
#include "areas/gc/results/job_record.h"

namespace inforce::gc {

Result<MemoryReport> reclaim(const MemoryPolicy& policy, const std::string& cgroup_root, const Path& state, bool acts);

}  // namespace inforce::gc
