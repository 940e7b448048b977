// Whether the policy in the repository is the one in force on a host. No I/O.
#pragma once

#include "areas/gc/host/installed.h"
#include "areas/gc/policy/policy.h"
#include "areas/gc/results/policy_sync.h"

namespace inforce::gc {

// `runner` is the fingerprint of the binary that should be installed.
PolicySync compare(const Policy& policy, const Fingerprint& runner, const Installed& installed, Time now);

}  // namespace inforce::gc
