// Finds what carries out a policy in a cluster, and compares the two.
#pragma once

#include "areas/gc/cluster/cron_job.h"
#include "areas/gc/resources/declared.h"
#include "areas/gc/results/policy_sync.h"

namespace inforce::gc {

struct ClusterTarget {
  bool is_asked_for = false;   // by --in-cluster
  std::string cron_job;        // NAMESPACE/NAME
  std::string namespace_name;  // for a RetentionPolicy that names none
  bool may_guess = true;       // no flag speaks for a host

  [[nodiscard]] bool is_certain_for(const Declared& declared) const {
    return is_asked_for || !cron_job.empty() || !declared.policy;
  }
};

using Connect = std::function<Result<Client*>()>;

// None if the policy is to be compared with a host. A policy file that names no node, and is not installed on this
// host, is looked for in the cluster.
Result<std::optional<ClusterSync>> status_in_cluster(const Declared& declared, const ClusterTarget& target,
                                                     const Connect& connect);

}  // namespace inforce::gc
