// Turns the Rollouts of a cluster, and their workloads, into findings. No I/O.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "client/client.h"
#include "report/finding.h"
#include "rollout/standing.h"

namespace inforce::rollout {

struct Scene {
  Time time;
  std::vector<Node> rollouts;  // of Kruise's kind, whoever runs them
  std::vector<Node> argo_rollouts;
  std::map<std::pair<std::string, std::string>, Deployment> deployments;  // by namespace and name
  std::map<std::string, std::vector<ReplicaSet>> sets;                    // by their owner's UID
  bool has_every_rollout = true;                                          // of these namespaces
  ApiResult<void> webhook;                                                // our configuration
};

// `flags` lead a command to this cluster, for the fixes.
std::vector<Finding> judge(const Scene& scene, const std::string& flags);

// A count that is off is drift only if it was off in just the same way a moment before.
void allow_for_change(std::vector<Finding>& findings, const std::vector<Finding>& before);

}  // namespace inforce::rollout
