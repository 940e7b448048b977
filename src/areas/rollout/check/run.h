// Reads a cluster's Rollouts, and reports on them.
#pragma once

#include "check/area.h"

namespace inforce::rollout {

Status check(const Scope& scope, const RunContext& context, Report& report);

}  // namespace inforce::rollout
