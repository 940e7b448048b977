// Turns the Rollouts of a cluster, and their workloads, into findings. No I/O.
#pragma once

#include <map>
#include <vector>

#include "areas/rollout/api/objects.h"
#include "areas/rollout/check/guards.h"
#include "check/finding.h"

namespace inforce::rollout {

struct ClusterState {
  Time time;
  std::vector<Value> rollouts;  // of Kruise's kind, whoever runs them
  std::vector<Value> argo_rollouts;
  std::map<std::pair<std::string, std::string>, Workload> workloads;  // by namespace and name
  std::map<std::string, std::vector<PodSet>> sets;                    // by their owner's UID
  bool has_every_rollout = true;                                      // of these namespaces
  Guards guards;
};

struct Judgement {
  std::vector<Finding> findings;
  std::vector<NotChecked> not_checked;

  [[nodiscard]] bool has(Verdict verdict) const;
};

// `flags` lead a command to this cluster, for the fixes.
Judgement judge(const ClusterState& cluster, const std::string& flags);

// Objects are read one after another while controllers write them, so most drift must be seen twice, this far apart.
inline constexpr std::chrono::seconds kSecondLook{2};
bool needs_a_second_look(const Judgement& judgement);
// Makes drift that `before` didn't show pending.
void allow_for_change(Judgement& judgement, const Judgement& before, Time now);

}  // namespace inforce::rollout
