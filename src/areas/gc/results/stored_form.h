// The area's results as JSON: as they are printed, as records are stored, and as they come back from other hosts.
#pragma once

#include "areas/gc/results/policy_sync.h"

namespace inforce::gc {

Json json_of(const Plan& plan);
Json json_of(const JobRecord& record);
Json json_of(const PolicySync& sync);
Json json_of(const ClusterSync& sync);
Json json_of(const InstallReport& report);
Json json_of(const UninstallReport& report);
Json json_of(const Fingerprint& fingerprint);

JobRecord read_job_record(const Json& json);
Fingerprint read_fingerprint(const Json& json);
// From what json_of(PolicySync) gave; none for anything else.
std::optional<PolicySync> read_policy_sync(const Json& json);

}  // namespace inforce::gc
