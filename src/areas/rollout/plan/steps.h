// Takes a release through its steps. No I/O.
#pragma once

#include <algorithm>
#include <optional>

#include "areas/rollout/plan/split.h"
#include "base/optional.h"

namespace inforce::rollout {

struct Advance {
  RolloutStatus status;
  IntOrPercent goal;                // how much of the workload the template is to have now
  bool is_over = false;             // the workload can be handed back
  std::optional<Time> wake_at;      // when the time alone changes this
  const PodSet* awaited = nullptr;  // whose unavailable pods hold it up
  bool puts_back = false;           // the stable template
  bool is_at_its_step = false;      // its pods and its traffic are there, so an analysis can begin

  [[nodiscard]] Count excused() const { return status.shortage ? status.shortage->excused : 0; }
  void wake_by(Time time) { wake_at = lesser(wake_at, time); }
};

// Of the share that the position's step declares, if any.
std::string share_digest_of(const Rollout& rollout, const Position& position);

// The workload must be held. Afterwards, have the roles follow the position.
Advance advance(const Rollout& rollout, const Roles& roles, Time now);

}  // namespace inforce::rollout
