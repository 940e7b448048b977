// Whether the policy in the repository is the one in force on a host. No I/O.
#pragma once

#include "gc/installed.h"
#include "gc/policy.h"

namespace inforce::gc {

inline constexpr std::chrono::minutes kLatenessAllowed{5};

// `runner` is the fingerprint of the binary that should be installed. Returns `policySync`.
Json compare(const Policy& policy, const Json& runner, const Installed& installed, Time now);

}  // namespace inforce::gc
