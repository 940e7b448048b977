#include "areas/rollout/plan/split.h"

#include <algorithm>

namespace inforce::rollout {

Count fewest_available(Count wanted, Count may_fail) { return std::min(wanted, std::max<Count>(wanted - may_fail, 1)); }

Count surge_of(const Strategy& strategy, Count replicas) {
  return strategy.is_recreate ? 0 : strategy.max_surge.rounded_up(replicas);
}

Count unavailable_of(const Strategy& strategy, Count replicas) {
  if (strategy.is_recreate) return replicas;
  // If both round to zero, the built-in controller allows one too.
  return std::max<Count>(strategy.max_unavailable.rounded_down(replicas), surge_of(strategy, replicas) == 0 ? 1 : 0);
}

Split split_for(IntOrPercent step, Count replicas, const Strategy& strategy, bool is_extra) {
  if (step == kAllPods) return {replicas, 0};
  if (step == kNoPods || replicas == 0) return {0, replicas};
  if (is_extra) return {std::min(step.rounded_up(replicas), replicas), replicas};
  if (replicas == 1) return {surge_of(strategy, 1) > 0 ? 1 : 0, 1};
  const Count canary = std::min(step.rounded_up(replicas), replicas - 1);
  return {canary, replicas - canary};
}

IntOrPercent goal_of(IntOrPercent step, Count replicas, bool is_extra) {
  return is_extra && step == kAllPods ? IntOrPercent{std::max<Count>(replicas, 1)} : step;
}

Roles::Roles(const Workload& workload, std::span<const PodSet> sets, const std::string& stable_name,
             std::span<const Pod> pods)
    : workload(workload), sets(sets), pods(pods) {
  for (const PodSet& set : sets) {
    if (set.meta.name == stable_name && !set.fingerprint.empty()) stable = &set;
    if (set.fingerprint == workload.fingerprint && !set.is_patched && (canary == nullptr || &set == stable))
      canary = &set;
  }
  templates_own_ = canary;
  if (workload.kind == Kind::kDaemonSet) lost_nodes_ = std::ranges::count(pods, true, &Pod::is_stuck);
  if (stable != nullptr || stable_name.empty() || !workload.hold) return;
  // Someone may have made it again under another name.
  const auto same = std::ranges::find(sets, workload.hold->stable_fingerprint(), &PodSet::fingerprint);
  if (same != sets.end()) stable = &*same;
}

void Roles::follow(const Position& position) {
  canary = templates_own_;
  is_extra = position.is_extra;
  has_a_patch = !position.patched_hash.empty() && position.state != StepState::kCompleted && !is_rolling_back();
  if (!has_a_patch) return;
  const auto patched = std::ranges::find(sets, position.patched_hash, &PodSet::hash);
  canary = patched == sets.end() ? nullptr : &*patched;
}

Split Roles::split_at(IntOrPercent goal) const {
  return split_for(goal, std::max<Count>(workload.replicas - lost_nodes_, 0), workload.strategy, is_extra);
}

Count Roles::target_of(const PodSet* set, IntOrPercent goal) const {
  if (set == canary) return split_at(goal).canary;
  return set == stable ? split_at(goal).stable : 0;
}

Count Roles::total() const {
  Count sum = 0;
  for (const PodSet& set : sets) sum += set.replicas;
  return sum;
}

bool Roles::is_at(IntOrPercent step) const {
  return canaries() == target_of(canary, step) &&
         std::ranges::all_of(sets, [&](const PodSet& set) { return set.replicas == target_of(&set, step); });
}

Count Roles::unwanted_at(IntOrPercent step) const {
  Count sum = 0;
  for (const PodSet& set : sets) sum += &set == stable ? 0 : std::max<Count>(set.replicas - target_of(&set, step), 0);
  return sum;
}

bool had_no_canary(const Workload& workload, std::span<const PodSet> sets, const std::string& released) {
  const auto is_current = [&](const PodSet& set) { return set.fingerprint == workload.fingerprint; };
  const bool is_its_first = workload.revision <= 1 && std::ranges::all_of(sets, is_current);
  return !is_its_first && released != workload.fingerprint && std::ranges::none_of(sets, [&](const PodSet& set) {
    return is_current(set) && !released.empty() && set.hash == released;
  });
}

const PodSet* choose_stable(const Workload& workload, std::span<const PodSet> sets) {
  const auto best = std::ranges::max_element(sets, {}, [&](const PodSet& set) {
    const bool ran_before = workload.hold && set.fingerprint == workload.hold->from;
    // If there were no pods, any that there are now went to whichever set the built-in controller picked.
    return std::tuple(!set.is_patched, ran_before && workload.hold->was_empty && workload.hold->stable.empty(),
                      set.available, set.replicas, ran_before, set.fingerprint != workload.fingerprint, set.revision);
  });
  return best == sets.end() ? nullptr : &*best;
}

}  // namespace inforce::rollout
