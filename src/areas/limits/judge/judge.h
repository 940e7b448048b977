// From an observation to findings. No I/O.
#pragma once

#include <set>
#include <vector>

#include "areas/limits/judge/fixes.h"
#include "areas/limits/judge/node_facts.h"
#include "check/finding.h"

namespace inforce::limits {

// cAdvisor gives up on a container that is slow to start, and finds it only in its sweep, once a minute.
inline constexpr std::chrono::seconds kCadvisorFindsContainersWithin{75};

struct Judgement {
  std::vector<Finding> findings;
  std::size_t unlisted_in_force = 0;
  std::set<std::pair<std::string_view, std::string>> not_checked;  // on this node: the check, and why
  bool has_a_throttle = false;       // in memory.high, which the kubelet's settings may explain
  bool may_settle = false;           // evidence is missing in a way that a pod's start or end would explain
  bool lacks_new_container = false;  // see kCadvisorFindsContainersWithin
  bool awaits_kubelet = false;       // the node may not have granted the spec's values, so they are not ours to write
  bool cpu_limits_are_off = false;   // the kubelet is set not to enforce one that is declared
};

struct JudgeOptions {
  Fixes fixes;
  bool lists_in_force = false;
};

// Pods that have ended, or have nothing running yet, have no cgroups to hold to their spec.
bool is_judged(const Pod& pod);

Judgement judge_pod(const Pod& pod, const NodeFacts& node, Time now, const JudgeOptions& options);
Judgement judge(const Observation& observation, const JudgeOptions& options);

// Of a source that never shows memory.high.
std::optional<NotChecked> memory_high_gap(const Observation& observation);

// One for a node, however many observations it takes.
Finding cpu_limits_off_finding(const std::string& node);

}  // namespace inforce::limits
