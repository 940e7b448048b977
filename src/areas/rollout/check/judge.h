// Turns the Rollouts of a cluster, and their workloads, into findings. No I/O.
#pragma once

#include <map>
#include <vector>

#include "areas/rollout/api/objects.h"
#include "areas/rollout/api/pod.h"
#include "areas/rollout/check/guards.h"
#include "areas/rollout/check/traffic/objects.h"
#include "check/finding.h"

namespace inforce::rollout {

// On the ServiceAccount of a chart's hook. Its value is the Rollout's name.
inline constexpr std::string_view kHookLabel = "inforce.dev/helm-hook";
// On a finding of pods that the workload itself has made beyond the step.
inline constexpr std::string_view kExcessDetail = "excess";

struct ClusterState {
  Time time;
  std::vector<Value> rollouts;  // of Kruise's kind, whoever runs them
  std::vector<Value> argo_rollouts;
  std::map<std::string, Workload> workloads;                   // by key
  std::map<std::string, std::vector<PodSet>> sets;             // by their owner's UID
  std::map<std::string, std::vector<Pod>> pods;                // likewise, for the kinds that have no ReplicaSets
  std::map<Kind, ApiError> unlisted;                           // the kinds that could not be read
  std::optional<ApiResult<std::vector<Value>>> hook_accounts;  // if any workload is Helm's
  bool has_every_rollout = true;                               // of these namespaces
  Guards guards;
  TrafficObjects traffic;

  // Of the Rollouts that route traffic, by namespace.
  [[nodiscard]] std::multimap<std::string, DeclaredTraffic> declared_traffic() const;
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
