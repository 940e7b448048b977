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
  Mover(const Roles& roles, IntOrPercent step, Count excused = 0)
      : roles_(roles),
        size_(roles.workload.replicas),
        excused_(excused),
        is_full_(step == kAllPods),
        target_(split_for(step, size_, roles.workload.strategy)),
        main_(is_full_ ? roles.canary : roles.stable) {
    for (const PodSet& set : roles.sets) {
      if (set.replicas > 0) active_.push_back(&set);
    }
  }

  [[nodiscard]] Count target_of(const PodSet* set) const {
    return set == roles_.canary ? target_.canary : set == roles_.stable ? target_.stable : 0;
  }

  [[nodiscard]] std::optional<Move> next() const {
    if (const auto move = delete_what_could_be_picked()) return move;
    if (active_.empty()) return start_from_nothing();
    const PodSet* canary = roles_.canary;
    // With it, the canary can pass for a finished rollout the moment that another set has pods.
    if (!is_full_ && canary != nullptr && canary->desired_replicas) return Move{canary, canary->replicas};
    for (const PodSet* set : {main_, is_full_ ? roles_.stable : canary}) {
      if (const auto move = raise(set)) return move;
    }
    if (const auto move = lower()) return move;
    if (const auto move = go_one_over()) return move;
    for (const PodSet* set : active_) {
      if (set->desired_replicas && (active_.size() > 1 || (set->replicas == size_ && set->desired_replicas != size_)))
        return Move{set, set->replicas};
    }
    return std::nullopt;
  }

 private:
  [[nodiscard]] std::optional<Move> delete_what_could_be_picked() const {
    const bool runs_a_canary = is_full_ || (target_.canary > 0 && !active_.empty());
    if (roles_.stable == nullptr || (runs_a_canary && !roles_.is_rolling_back())) return std::nullopt;
    for (const PodSet& set : roles_.sets) {
      const bool could_be_picked =
          set.fingerprint == roles_.workload.fingerprint || set.meta.created >= roles_.stable->meta.created;
      if (set.replicas == 0 && &set != roles_.stable && could_be_picked) return Move{.set = &set, .deletes = true};
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<Move> start_from_nothing() const {
    const auto& sets = roles_.sets;
    const PodSet* picked = roles_.canary != nullptr || sets.empty() ? roles_.canary : &sets.back();
    if (size_ == 0 || !is_full_ || (picked != nullptr && !picked->is_fenced)) return std::nullopt;
    return Move{main_, size_};
  }

  // With no surge, and maxUnavailable used up by sick stable pods, nothing else could ever move.
  [[nodiscard]] std::optional<Move> go_one_over() const {
    if (excused_ == 0 || excused_ < unavailable_of(roles_.workload.strategy, size_) || active_.size() < 2 ||
        roles_.total() > size_ || !std::ranges::all_of(active_, &PodSet::is_observed))
      return std::nullopt;
    for (const PodSet* set : {roles_.canary, roles_.stable}) {
      const Count now = set != nullptr ? set->replicas : 0;
      if (now < target_of(set)) return Move{.set = set, .replicas = now + 1, .fences = !is_full_};
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<Move> raise(const PodSet* set) const {
    const Count now = set != nullptr ? set->replicas : 0;
    const bool is_lone = active_.size() == 1 && (!active_[0]->is_fenced || active_[0]->replicas >= size_);
    if (now >= target_of(set) || (is_lone && active_[0] == set)) return std::nullopt;
    const Count total = is_lone ? std::max(roles_.total(), size_) : roles_.total();
    Count room = size_ + surge_of(roles_.workload.strategy, size_) - total;
    // A lone set can't be lowered to make room, nor can the last two unless the right one would be left.
    if (now == 0 && total <= size_ && (is_lone || (set == main_ && !lower()))) room = std::max<Count>(room, 1);

    if (room <= 0) return std::nullopt;
    return Move{.set = set, .replicas = std::min(target_of(set), now + room), .fences = !is_full_};
  }

  // How many available pods may go.
  [[nodiscard]] Count spare() const {
    Count available = 0;
    for (const PodSet* set : active_) {
      if (!set->is_observed && size_ > 0) return 0;
      available += set->available;
    }
    const Count may_lack = std::max(unavailable_of(roles_.workload.strategy, size_), excused_);
    return std::max<Count>(available - std::max<Count>(size_ - may_lack, 0), 0);
  }

  [[nodiscard]] std::optional<Move> lower() const {
    if (active_.size() < 2) return std::nullopt;
    std::vector<const PodSet*> order = active_;
    std::ranges::stable_sort(order, {}, [&](const PodSet* set) {
      return set == roles_.stable ? 2 : set == roles_.canary ? 1 : 0;
    });
    for (const PodSet* set : order) {
      if (!set->is_observed && size_ > 0) continue;
      const bool leaves_the_wrong_one = active_.size() == 2 && size_ > 1 && active_[active_[0] == set ? 1 : 0] != main_;
      // A ReplicaSet gives up its unavailable pods first.
      const Count least = std::max({target_of(set), set->available - spare(), Count{leaves_the_wrong_one ? 1 : 0}});
      const bool is_withdrawn = roles_.is_rolling_back() ? set != roles_.stable : set == roles_.canary && !is_full_;
      if (least < set->replicas) return Move{set, least, least == 0 && is_withdrawn};
    }
    return std::nullopt;
  }

  const Roles& roles_;
  Count size_;
  Count excused_;
  bool is_full_;
  Split target_;
  const PodSet* main_;  // the one that may be left alone with pods
  std::vector<const PodSet*> active_;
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

Roles::Roles(const Workload& workload, std::span<const PodSet> sets, const std::string& stable_name)
    : workload(workload), sets(sets) {
  for (const PodSet& set : sets) {
    if (set.meta.name == stable_name) stable = &set;
    if (set.fingerprint == workload.fingerprint && (canary == nullptr || &set == stable)) canary = &set;
  }
  if (stable != nullptr || stable_name.empty() || !workload.hold) return;
  // Someone may have made it again under another name.
  const auto same = std::ranges::find(sets, workload.hold->stable_fingerprint(), &PodSet::fingerprint);
  if (same != sets.end()) stable = &*same;
}

Count Roles::total() const {
  Count sum = 0;
  for (const PodSet& set : sets) sum += set.replicas;
  return sum;
}

bool Roles::is_at(IntOrPercent step) const {
  const Mover mover(*this, step);
  return canaries() == mover.target_of(canary) &&
         std::ranges::all_of(sets, [&](const PodSet& set) { return set.replicas == mover.target_of(&set); });
}

Count Roles::unwanted_at(IntOrPercent step) const {
  const Mover mover(*this, step);
  Count sum = 0;
  for (const PodSet& set : sets) sum += &set == stable ? 0 : std::max<Count>(set.replicas - mover.target_of(&set), 0);
  return sum;
}

std::optional<Move> next_move(const Roles& roles, IntOrPercent step, Count excused) {
  return Mover(roles, step, excused).next();
}

const PodSet* rolled_back_at_zero(const Workload& workload, std::span<const PodSet> sets) {
  const Roles roles(workload, sets, "");
  const bool is_at_rest = !workload.is_paused && workload.observed_generation >= workload.meta.generation;
  if (!is_at_rest || workload.replicas > 0 || roles.total() > 0 || roles.canary == nullptr) return nullptr;
  // With a higher revision it is the template's own, and the Deployment that we see is out of date.
  return sets.back().revision < roles.canary->revision ? &sets.back() : nullptr;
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
    return std::tuple(ran_before && workload.hold->was_empty && workload.hold->stable.empty(), set.available,
                      set.replicas, ran_before, set.fingerprint != workload.fingerprint, set.revision);
  });
  return best == sets.end() ? nullptr : &*best;
}

}  // namespace inforce::rollout
