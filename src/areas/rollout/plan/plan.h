// The controller's decide function: the one next thing to do for a workload and its Rollouts. No I/O.
#pragma once

#include <optional>
#include <vector>

#include "areas/rollout/analysis/analyse.h"
#include "areas/rollout/plan/action.h"

namespace inforce::rollout {

struct Observed {
  std::vector<Rollout> rollouts;  // all that name it
  std::optional<Workload> workload;
  std::vector<PodSet> sets;       // as owned_by gives them
  bool webhook_was_seen = false;  // to act on it, just now
  // Changes with whatever decides whether the webhook is called, so that it is then probed again.
  std::string guard_version;
  std::string why_unguarded;  // if its configuration shows that already
  // Only in mid-release, and only if `knows_pods`.
  std::vector<Pod> pods;
  bool knows_pods = false;
  bool may_label_pods = false;
  std::optional<Traffic> traffic;  // if a Rollout declares routing, or some is left over
  AnalysisInputs analysis;
  std::string why_unwatched;  // what the controller's role keeps from it, without which this kind can't be released
};

// Of several Rollouts for one workload, the one that is carried out.
const Rollout* owner_among(const std::vector<Rollout>& rollouts);
// Whose status tells of routes that are being given back.
const Rollout* owner_or_first_among(const std::vector<Rollout>& rollouts);

// Adds to the message what it waits for.
void name_awaited(RolloutStatus& status, const PodSet& set, std::string pod);

Decision decide(const Observed& observed, Time now);

}  // namespace inforce::rollout
