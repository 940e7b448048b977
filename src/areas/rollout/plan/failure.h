// Whether a release's canaries fail where its stable pods don't. No I/O.
#pragma once

#include <string>

#include "areas/rollout/plan/split.h"

namespace inforce::rollout {

// Names a pod and what became of it, if more than `tolerated` canaries fail; else "".
std::string why_canaries_fail(const Roles& roles, Count tolerated, Time now);

}  // namespace inforce::rollout
