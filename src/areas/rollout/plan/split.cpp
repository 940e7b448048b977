#include "areas/rollout/plan/split.h"

#include <algorithm>
#include <vector>

namespace inforce::rollout {
namespace {

Count surge_of(const Strategy& strategy, Count replicas) {
  return strategy.is_recreate ? 0 : strategy.max_surge.rounded_up(replicas);
}

// The built-in controller still acts on a held Deployment in two cases. It sets a lone ReplicaSet with pods to the full
// size. Where none has any, it does so to the template's, or else to the newest. It can't raise a fenced one.
class Mover {
 public:
  Mover(const Workload& workload, IntOrPercent step, Count excused = 0)
      : workload_(workload),
        size_(workload.deployment.replicas),
        excused_(excused),
        is_full_(step == kAllPods),
        target_(split_for(step, size_, workload.deployment.strategy)),
        main_(is_full_ ? workload.canary : workload.stable) {
    for (const ReplicaSet& set : workload.sets) {
      if (set.replicas > 0) active_.push_back(&set);
    }
  }

  [[nodiscard]] Count target_of(const ReplicaSet* set) const {
    return set == workload_.canary ? target_.canary : set == workload_.stable ? target_.stable : 0;
  }

  [[nodiscard]] std::optional<Move> next() const {
    if (const auto move = delete_what_could_be_picked()) return move;
    if (active_.empty()) return start_from_nothing();
    const ReplicaSet* canary = workload_.canary;
    // With it, the canary can pass for a finished rollout the moment that another set has pods.
    if (!is_full_ && canary != nullptr && canary->desired_replicas) return Move{canary, canary->replicas};
    for (const ReplicaSet* set : {main_, is_full_ ? workload_.stable : canary}) {
      if (const auto move = raise(set)) return move;
    }
    if (const auto move = lower()) return move;
    if (const auto move = go_one_over()) return move;
    for (const ReplicaSet* set : active_) {
      if (set->desired_replicas && (active_.size() > 1 || (set->replicas == size_ && set->desired_replicas != size_)))
        return Move{set, set->replicas};
    }
    return std::nullopt;
  }

 private:
  [[nodiscard]] std::optional<Move> delete_what_could_be_picked() const {
    const bool runs_a_canary = is_full_ || (target_.canary > 0 && !active_.empty());
    if (workload_.stable == nullptr || (runs_a_canary && !workload_.is_rolling_back())) return std::nullopt;
    for (const ReplicaSet& set : workload_.sets) {
      const bool could_be_picked =
          set.fingerprint == workload_.deployment.fingerprint || set.meta.created >= workload_.stable->meta.created;
      if (set.replicas == 0 && &set != workload_.stable && could_be_picked) return Move{.set = &set, .deletes = true};
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<Move> start_from_nothing() const {
    const auto& sets = workload_.sets;
    const ReplicaSet* picked = workload_.canary != nullptr || sets.empty() ? workload_.canary : &sets.back();
    if (size_ == 0 || !is_full_ || (picked != nullptr && !picked->is_fenced)) return std::nullopt;
    return Move{main_, size_};
  }

  // With no surge, and maxUnavailable used up by sick stable pods, nothing else could ever move.
  [[nodiscard]] std::optional<Move> go_one_over() const {
    if (excused_ == 0 || excused_ < unavailable_of(workload_.deployment.strategy, size_) || active_.size() < 2 ||
        workload_.total() > size_ || !std::ranges::all_of(active_, &ReplicaSet::is_observed))
      return std::nullopt;
    for (const ReplicaSet* set : {workload_.canary, workload_.stable}) {
      const Count now = set != nullptr ? set->replicas : 0;
      if (now < target_of(set)) return Move{.set = set, .replicas = now + 1, .fences = !is_full_};
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<Move> raise(const ReplicaSet* set) const {
    const Count now = set != nullptr ? set->replicas : 0;
    const bool is_lone = active_.size() == 1 && (!active_[0]->is_fenced || active_[0]->replicas >= size_);
    if (now >= target_of(set) || (is_lone && active_[0] == set)) return std::nullopt;
    const Count total = is_lone ? std::max(workload_.total(), size_) : workload_.total();
    Count room = size_ + surge_of(workload_.deployment.strategy, size_) - total;
    // A lone set can't be lowered to make room, nor can the last two unless the right one would be left.
    if (now == 0 && total <= size_ && (is_lone || (set == main_ && !lower()))) room = std::max<Count>(room, 1);

    if (room <= 0) return std::nullopt;
    return Move{.set = set, .replicas = std::min(target_of(set), now + room), .fences = !is_full_};
  }

  // How many available pods may go.
  [[nodiscard]] Count spare() const {
    Count available = 0;
    for (const ReplicaSet* set : active_) {
      if (!set->is_observed && size_ > 0) return 0;
      available += set->available;
    }
    const Count may_lack = std::max(unavailable_of(workload_.deployment.strategy, size_), excused_);
    return std::max<Count>(available - std::max<Count>(size_ - may_lack, 0), 0);
  }

  [[nodiscard]] std::optional<Move> lower() const {
    if (active_.size() < 2) return std::nullopt;
    std::vector<const ReplicaSet*> order = active_;
    std::ranges::stable_sort(order, {}, [&](const ReplicaSet* set) {
      return set == workload_.stable ? 2 : set == workload_.canary ? 1 : 0;
    });
    for (const ReplicaSet* set : order) {
      if (!set->is_observed && size_ > 0) continue;
      const bool leaves_the_wrong_one = active_.size() == 2 && size_ > 1 && active_[active_[0] == set ? 1 : 0] != main_;
      // A ReplicaSet gives up its unavailable pods first.
      const Count least = std::max({target_of(set), set->available - spare(), Count{leaves_the_wrong_one ? 1 : 0}});
      const bool is_withdrawn =
          workload_.is_rolling_back() ? set != workload_.stable : set == workload_.canary && !is_full_;
      if (least < set->replicas) return Move{set, least, least == 0 && is_withdrawn};
    }
    return std::nullopt;
  }

  const Workload& workload_;
  Count size_;
  Count excused_;
  bool is_full_;
  Split target_;
  const ReplicaSet* main_;  // the one that may be left alone with pods
  std::vector<const ReplicaSet*> active_;
};

}  // namespace

Count unavailable_of(const Strategy& strategy, Count replicas) {
  if (strategy.is_recreate) return replicas;
  // If both round to zero, the built-in controller allows one too.
  return std::max<Count>(strategy.max_unavailable.rounded_down(replicas), surge_of(strategy, replicas) == 0 ? 1 : 0);
}

Split split_for(IntOrPercent step, Count replicas, const Strategy& strategy) {
  if (step == kAllPods) return {replicas, 0};
  if (step == kNoPods || replicas == 0) return {0, replicas};
  if (replicas == 1) return {surge_of(strategy, 1) > 0 ? 1 : 0, 1};
  const Count canary = std::min(step.rounded_up(replicas), replicas - 1);
  return {canary, replicas - canary};
}

Workload::Workload(const Deployment& deployment, std::span<const ReplicaSet> sets, const std::string& stable_name)
    : deployment(deployment), sets(sets) {
  for (const ReplicaSet& set : sets) {
    if (set.meta.name == stable_name) stable = &set;
    if (set.fingerprint == deployment.fingerprint && (canary == nullptr || &set == stable)) canary = &set;
  }
  if (stable != nullptr || stable_name.empty() || !deployment.hold) return;
  // Someone may have made it again under another name.
  const auto same = std::ranges::find(sets, deployment.hold->stable_fingerprint(), &ReplicaSet::fingerprint);
  if (same != sets.end()) stable = &*same;
}

Count Workload::total() const {
  Count sum = 0;
  for (const ReplicaSet& set : sets) sum += set.replicas;
  return sum;
}

bool Workload::is_at(IntOrPercent step) const {
  const Mover mover(*this, step);
  return canaries() == mover.target_of(canary) &&
         std::ranges::all_of(sets, [&](const ReplicaSet& set) { return set.replicas == mover.target_of(&set); });
}

Count Workload::unwanted_at(IntOrPercent step) const {
  const Mover mover(*this, step);
  Count sum = 0;
  for (const ReplicaSet& set : sets)
    sum += &set == stable ? 0 : std::max<Count>(set.replicas - mover.target_of(&set), 0);
  return sum;
}

std::optional<Move> next_move(const Workload& workload, IntOrPercent step, Count excused) {
  return Mover(workload, step, excused).next();
}

const ReplicaSet* rolled_back_at_zero(const Deployment& deployment, std::span<const ReplicaSet> sets) {
  const Workload workload(deployment, sets, "");
  const bool is_at_rest = !deployment.is_paused && deployment.observed_generation >= deployment.meta.generation;
  if (!is_at_rest || deployment.replicas > 0 || workload.total() > 0 || workload.canary == nullptr) return nullptr;
  // With a higher revision it is the template's own, and the Deployment that we see is out of date.
  return sets.back().revision < workload.canary->revision ? &sets.back() : nullptr;
}

bool had_no_canary(const Deployment& deployment, std::span<const ReplicaSet> sets, const std::string& released) {
  const auto is_current = [&](const ReplicaSet& set) { return set.fingerprint == deployment.fingerprint; };
  const bool is_its_first = deployment.revision <= 1 && std::ranges::all_of(sets, is_current);
  return !is_its_first && released != deployment.fingerprint && std::ranges::none_of(sets, [&](const ReplicaSet& set) {
    return is_current(set) && !released.empty() && set.hash == released;
  });
}

const ReplicaSet* choose_stable(const Deployment& deployment, std::span<const ReplicaSet> sets) {
  const auto best = std::ranges::max_element(sets, {}, [&](const ReplicaSet& set) {
    const bool ran_before = deployment.hold && set.fingerprint == deployment.hold->from;
    // If there were no pods, any that there are now went to whichever set the built-in controller picked.
    return std::tuple(ran_before && deployment.hold->was_empty && deployment.hold->stable.empty(), set.available,
                      set.replicas, ran_before, set.fingerprint != deployment.fingerprint, set.revision);
  });
  return best == sets.end() ? nullptr : &*best;
}

}  // namespace inforce::rollout
