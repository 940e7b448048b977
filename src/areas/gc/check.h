// The gc area as `inforce check` sees it.
#pragma once

#include <string>

#include "areas/gc/cluster/status.h"
#include "check/area.h"

namespace inforce::gc {

struct CheckOptions {
  std::string policy;  // empty: there is nothing to judge
  std::string root;
  std::string ssh_config;
  ClusterTarget cluster;
};

// In the cluster, on each of the policy's nodes, or on this host.
Status check(const CheckOptions& options, const Scope& scope, const RunContext& context, Report& report);

}  // namespace inforce::gc
