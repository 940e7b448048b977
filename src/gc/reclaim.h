// One bounded reclaim, only below the target and only on the listed cgroups. It never loops, kills or restarts.
#pragma once

#include "gc/json.h"
#include "gc/places.h"
#include "gc/policy.h"

namespace inforce::gc {

// Its `outcome` is not-needed, cooling-down or would-reclaim; once it has acted, reclaimed.
Result<Json> reclaim(const MemoryPolicy& policy, const std::string& cgroup_root, const Path& state, bool acts);

}  // namespace inforce::gc
