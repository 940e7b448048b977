// The writes that cure a pod's drift, in an order that is safe to cut off anywhere. No I/O.
#pragma once

#include <functional>

#include "areas/limits/judge/judge.h"

namespace inforce::limits {

struct Write {
  Finding finding;
  Cgroup cgroup;
  Knob knob = Knob::kMemory;
  std::optional<std::int64_t> value;  // as its file takes it; none is unlimited
  bool tells_systemd = false;

  [[nodiscard]] std::optional<std::int64_t> old_value() const { return cgroup[knob].limit(); }
  [[nodiscard]] bool lowers() const { return value && (!old_value() || *value < *old_value()); }
  // Such as "limits/memory-limit of nginx: 128Mi -> unlimited".
  [[nodiscard]] std::string summary() const;
};

struct RepairPlan {
  std::vector<Write> writes;
  std::vector<Finding> left_alone;  // each reason says why
};

struct RepairRules {
  // The others are neither written nor listed.
  std::function<bool(const Pod&, const Finding&)> is_wanted;
  // Unset away from the node, where a plan is only shown.
  std::function<std::optional<Bytes>(const Cgroup&, Knob)> usage_of;
};

RepairPlan plan_repair(const Pod& pod, const NodeFacts& node, Judgement judgement, const RepairRules& rules);

// Why a memory limit may not be lowered to that, or "".
std::string why_too_tight(Bytes limit, Bytes usage);

// The same for as long as the same thing is declared for the same container.
std::string key_of(const Pod& pod, const Finding& finding);

}  // namespace inforce::limits
