#include "areas/rollout/workloads/deployment.h"

#include <algorithm>
#include <vector>

#include "areas/rollout/workloads/fence.h"

namespace inforce::rollout {
namespace {

// The built-in controller still acts on a held Deployment in two cases. It sets a lone ReplicaSet with pods to the full
// size. Where none has any, it does so to the template's, or else to the newest. It can't raise a fenced one.
class Mover {
 public:
  Mover(const Roles& roles, IntOrPercent step, Count excused = 0)
      : roles_(roles),
        size_(roles.workload.replicas),
        excused_(excused),
        is_full_(step == kAllPods),
        target_(roles.split_at(step)),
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
    for (const PodSet& set : roles_.sets) {
      const bool is_new = &set == canary || set.fingerprint == roles_.workload.fingerprint;
      if (!is_full_ && is_new && set.desired_replicas) return Move{&set, set.replicas};
    }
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
    for (const PodSet& set : roles_.sets) {
      if (set.is_patched && set.replicas == 0 && &set != roles_.canary) return Move{.set = &set, .deletes = true};
    }
    const bool runs_a_canary = is_full_ || (target_.canary > 0 && !active_.empty());
    if (roles_.stable == nullptr || (runs_a_canary && !roles_.is_rolling_back())) return std::nullopt;
    for (const PodSet& set : roles_.sets) {
      const bool could_be_picked = &set == roles_.canary || set.fingerprint == roles_.workload.fingerprint ||
                                   set.meta.created >= roles_.stable->meta.created;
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
      if (now < target_of(set))
        return Move{.set = set, .replicas = now + 1, .fences = !is_full_, .patches = roles_.has_a_patch};
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<Move> raise(const PodSet* set) const {
    const Count now = set != nullptr ? set->replicas : 0;
    const bool is_lone = active_.size() == 1 && (!active_[0]->is_fenced || active_[0]->replicas >= size_);
    if (now >= target_of(set) || (is_lone && active_[0] == set)) return std::nullopt;
    const Count total = is_lone ? std::max(roles_.total(), size_) : roles_.total();
    Count room = (roles_.is_extra ? target_.total() : size_) + surge_of(roles_.workload.strategy, size_) - total;
    // A lone set can't be lowered to make room, nor can the last two unless the right one would be left.
    // After an extra workload, those two are its pods and a last stable one.
    const bool is_full_already = total <= size_ + (roles_.is_extra && is_full_ && !is_lone ? 1 : 0);
    if (now == 0 && is_full_already && (is_lone || (set == main_ && !lower()))) room = std::max<Count>(room, 1);

    if (room <= 0) return std::nullopt;
    return Move{.set = set,
                .replicas = std::min(target_of(set), now + room),
                .fences = !is_full_,
                .patches = roles_.has_a_patch};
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

Driver deployment_driver() {
  return {.secure = [](const Roles& roles, IntOrPercent goal) -> std::optional<Action> {
            if (const PodSet* set = wrongly_fenced_in_a_release(roles, goal)) return ToggleFence{set};
            return std::nullopt;
          },
          .move = [](const Roles& roles, IntOrPercent goal, Count excused) -> std::optional<Action> {
            if (const auto move = next_move(roles, goal, excused)) return MoveSet{*move};
            return std::nullopt;
          },
          .has_reached = [](const Roles& roles, IntOrPercent goal) { return roles.is_at(goal); },
          .excuses_sick_pods = true};
}

}  // namespace inforce::rollout
