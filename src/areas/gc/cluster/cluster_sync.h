// Whether the policy in the repository is the one in force in a cluster. No I/O.
#pragma once

#include "areas/gc/cluster/cron_job.h"
#include "areas/gc/resources/policy_resource.h"
#include "areas/gc/results/policy_sync.h"

namespace inforce::gc {

ObjectSync compare(const Policy& desired, const InstalledCronJob& installed, Time now);

// What the cluster's policies mean for any other.
struct Defaults {
  std::optional<Time> running_at;  // the latest that any gives
  bool is_pause_declared = false;  // the file itself suspends one, or has it in a dry run
};

// `stored` is null if there is none.
ObjectSync compare(const PolicyResource& desired, const PolicyResource* stored, const Defaults& defaults, Time now);

// What `stored` would be with the file's rules and rate. It keeps the fields that such a file doesn't have.
PolicyResource as_resource(const Policy& desired, const PolicyResource& stored);

}  // namespace inforce::gc
