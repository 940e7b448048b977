// The declared split between stable and canary pods, and the versions in their roles. No I/O.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "areas/rollout/api/objects.h"
#include "areas/rollout/api/pod.h"

namespace inforce::rollout {

struct Split {
  Count canary = 0;
  Count stable = 0;

  [[nodiscard]] Count total() const { return canary + stable; }
  bool operator==(const Split&) const = default;
};

// It depends on the size and the step alone, never on how they came about.
Split split_for(IntOrPercent step, Count replicas, const Strategy& strategy, bool is_extra = false);

// kAllPods leaves no stable pod, but a step of 100% with an extra workload leaves them all.
IntOrPercent goal_of(IntOrPercent step, Count replicas, bool is_extra);

// Of `wanted` pods, how many must be available if `may_fail` need not. One always must.
Count fewest_available(Count wanted, Count may_fail);

Count surge_of(const Strategy& strategy, Count replicas);
// How many of its pods may be unavailable.
Count unavailable_of(const Strategy& strategy, Count replicas);

// A workload's versions in their roles. It points into what it is made of.
struct Roles {
  const Workload& workload;
  std::span<const PodSet> sets;
  std::span<const Pod> pods;  // none if they are not known
  const PodSet* stable = nullptr;
  const PodSet* canary = nullptr;  // the template's; in a rollback, the same as stable
  bool is_extra = false;
  bool has_a_patch = false;  // then `canary` is the set that has it

  Roles(const Workload& workload, std::span<const PodSet> sets, const std::string& stable_name,
        std::span<const Pod> pods = {});
  // Takes on the style of that release.
  void follow(const Position& position);

  [[nodiscard]] Split split_at(IntOrPercent goal) const;
  [[nodiscard]] Count target_of(const PodSet* set, IntOrPercent goal) const;
  [[nodiscard]] bool is_a_canary(const Pod& pod) const { return canary != nullptr && pod.hash == canary->hash; }
  [[nodiscard]] bool is_stable(const Pod& pod) const { return stable != nullptr && pod.hash == stable->hash; }
  [[nodiscard]] bool is_rolling_back() const { return stable != nullptr && stable == canary; }
  [[nodiscard]] Count canaries() const { return canary != nullptr ? canary->replicas : 0; }
  [[nodiscard]] Count available_canaries() const { return canary != nullptr ? canary->available : 0; }
  [[nodiscard]] Count total() const;
  [[nodiscard]] bool is_at(IntOrPercent step) const;
  // The pods of other versions than the stable one, beyond what the step gives them.
  [[nodiscard]] Count unwanted_at(IntOrPercent step) const;

 private:
  const PodSet* templates_own_ = nullptr;
  Count lost_nodes_ = 0;  // of a DaemonSet: no pod can be made there while the last is stuck
};

// Whether its template is not its first, and is not the one that `released` names; see RolloutStatus.
bool had_no_canary(const Workload& workload, std::span<const PodSet> sets, const std::string& released);

// For a release that begins. Null if there is no version.
const PodSet* choose_stable(const Workload& workload, std::span<const PodSet> sets);

}  // namespace inforce::rollout
