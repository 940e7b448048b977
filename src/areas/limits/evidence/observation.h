// Pods, and what their node's kernel held at one time: all that a verdict rests on, and what a capture stores.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "areas/limits/evidence/kubelet_config.h"
#include "kube/api/pod/pod.h"
#include "node/cgroup/cgroup.h"

namespace inforce::limits {

// Why there is no evidence.
struct Gap {
  enum class Cause { kOther, kMayNotListPods, kMayNotReadKubelets, kMayNotReadAgents, kMayNotReadMetrics };

  Cause cause = Cause::kOther;
  std::string reason;
  std::string namespace_name;  // where a right is missing; empty for all

  [[nodiscard]] bool is_for_want_of_a_right() const { return cause != Cause::kOther; }
};

struct Observation {
  std::string node;  // empty if the gap is the list of pods
  Time time;
  std::vector<Pod> pods;
  std::shared_ptr<const NodeCgroups> cgroups;  // null: see `gap`
  Gap gap;
  std::optional<KubeletConfig> kubelet;  // read only where it might explain something
  std::vector<std::string> orphans;      // paths among the cgroups
};

using ObservationSink = std::function<void(Observation&&)>;

}  // namespace inforce::limits
