// Where a release stands against its step, whichever controller runs it. No I/O.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "areas/rollout/plan/split.h"

namespace inforce::rollout {

struct PodCount {
  Count declared = 0;
  Count actual = 0;
  bool is_right = false;
  bool is_on_its_way = false;
};

struct StepComparison {
  std::string step;  // in words
  PodCount canaries;
  PodCount total;
  Count available_canaries = 0;
  Count available = 0;
  Count canaries_that_may_fail = 0;
  Count pods_that_may_fail = 0;  // by maxUnavailable
  bool is_idle = false;
  bool is_moving = false;  // its controller has a step to finish, and so a deadline
  bool is_paused_by_hand = false;
  std::optional<Time> last_progress;  // as its controller tells it
  std::optional<Time> pause_end;      // of a timed pause
  std::optional<Time> canaries_changed;
  Kind kind = Kind::kDeployment;
  bool has_excess = false;   // canaries that the workload made by itself, and can't take back
  std::string unknown_step;  // the kind of the current one, if we can't tell whether it gets on
};

// Outside a release, when every pod should have the template.
StepComparison compare_idle(const Workload& workload, std::span<const PodSet> sets);
StepComparison compare_idle_under_argo(const Value& rollout, std::span<const PodSet> sets, Time now);

// By the controller's own decide function. The workload must be held.
StepComparison compare_under_inforce(const Rollout& rollout, const Workload& workload, std::span<const PodSet> sets,
                                     std::span<const Pod> pods, Time now);

// These take whole objects. None if no release is under way, and an error if it is of a kind that we can't judge.
Result<std::optional<StepComparison>> compare_under_kruise(const Value& rollout, const Workload* workload,
                                                           std::span<const PodSet> sets);
Result<std::optional<StepComparison>> compare_under_argo(const Value& rollout, std::span<const PodSet> sets);

}  // namespace inforce::rollout
