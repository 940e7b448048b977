// A StatefulSet makes the pods at or above its partition from its template, and the others from its currentRevision.
// So with the partition above every ordinal, and the stable revision kept current, whatever it makes is stable. For a
// canary the partition comes down to one pod, until that pod is there.
#include <algorithm>
#include <map>

#include "areas/rollout/workloads/driver.h"

namespace inforce::rollout {
namespace {

class Ordinals {
 public:
  Ordinals(const Roles& roles, IntOrPercent goal)
      : roles_(roles), workload_(roles.workload), is_full_(goal == kAllPods), wanted_(roles.split_at(goal).canary) {
    for (const Pod& pod : roles.pods) pods_.emplace(pod.ordinal() - workload_.first_ordinal, &pod);
    for (const auto& [place, pod] : pods_) {
      has_condemned_ = has_condemned_ || !is_in_range(place);
      live_ += is_in_range(place) && !pod->is_leaving ? 1 : 0;
      available_ += is_in_range(place) && pod->is_available ? 1 : 0;
    }
  }

  [[nodiscard]] Count partition() const {
    if (roles_.is_rolling_back()) return kClosedPartition;
    if (is_full_) return 0;
    if (roles_.stable == nullptr || roles_.canaries() >= wanted_ || withdrawn() != nullptr) return kClosedPartition;
    Count place = workload_.replicas - 1;
    while (is_live(place) && roles_.is_a_canary(*pods_.at(place))) --place;
    const bool is_open = workload_.hold->partition == place;
    if (!is_live(place)) return is_open ? place : kClosedPartition;
    // Pods that the StatefulSet gains meanwhile would be canaries too, so it opens only when nothing else is due.
    const bool is_at_rest = live_ == workload_.replicas && !has_condemned_ && (is_open || workload_.is_observed());
    return is_at_rest && may_stop(*pods_.at(place)) ? place : kClosedPartition;
  }

  // A pod of a version that was given up, or a canary too many. The built-in controller would never take it back, and
  // while it is not ready would not even replace it.
  [[nodiscard]] const Pod* withdrawn() const {
    const bool has_too_many = roles_.canaries() > wanted_ && !roles_.is_rolling_back();
    const auto is_condemned_canary = [&](const auto& entry) {
      return !is_in_range(entry.first) && !entry.second->is_leaving && roles_.is_a_canary(*entry.second);
    };
    // Those are about to go anyway.
    const bool may_take_a_canary =
        has_too_many &&
        (wanted_ == 0 || roles_.canaries() - std::ranges::count_if(pods_, is_condemned_canary) > wanted_);
    const Pod* first = nullptr;
    for (const auto& [place, pod] : pods_) {
      const bool is_unwanted = roles_.is_a_canary(*pod) ? may_take_a_canary : !roles_.is_stable(*pod);
      if (pod->is_leaving || !is_unwanted) continue;
      if (!pod->is_available) return pod;
      // With no partition the built-in controller replaces the well ones, and the two of us would stop one each.
      if (first == nullptr && (!is_full_ || roles_.is_rolling_back())) first = pod;
    }
    return first;
  }

  // Once every pod is to be replaced: the first that is down, if it is old. Under OrderedReady the built-in controller
  // would wait for it for good, and with it the fix.
  [[nodiscard]] const Pod* in_the_way() const {
    if (!is_full_ || live_ < workload_.replicas || roles_.available_canaries() < roles_.canaries()) return nullptr;
    const auto down = std::ranges::find_if(pods_, [](const auto& entry) { return !entry.second->is_available; });
    if (down == pods_.end() || down->second->is_leaving || down->second->ready_since) return nullptr;
    return down->second;
  }

  [[nodiscard]] bool may_stop(const Pod& pod) const {
    const Count lacking = workload_.replicas - available_;
    return !pod.is_available || lacking < unavailable_of(workload_.strategy, workload_.replicas);
  }

 private:
  [[nodiscard]] bool is_in_range(Count place) const { return place >= 0 && place < workload_.replicas; }
  [[nodiscard]] bool is_live(Count place) const { return pods_.contains(place) && !pods_.at(place)->is_leaving; }

  const Roles& roles_;
  const Workload& workload_;
  bool is_full_;
  Count wanted_;
  std::map<Count, const Pod*> pods_;  // by ordinal, counted from the first
  Count live_ = 0;
  Count available_ = 0;
  bool has_condemned_ = false;  // pods beyond its replicas
};

std::optional<Action> secure_ordinals(const Roles& roles, IntOrPercent goal) {
  const Count partition = Ordinals(roles, goal).partition();
  if (partition > roles.workload.hold->partition) return SetPartition{partition};
  if (roles.stable != nullptr && roles.workload.current_revision != roles.stable->meta.name)
    return PinStable{roles.stable};
  return std::nullopt;
}

// Sick stable pods excuse nothing here: a quorum may hang on the next pod.
std::optional<Action> move_ordinals(const Roles& roles, IntOrPercent goal, Count /*excused*/) {
  const Ordinals ordinals(roles, goal);
  if (const Count partition = ordinals.partition(); partition != roles.workload.hold->partition)
    return SetPartition{partition};
  // The built-in controller must know the partition by which it is to make the pod anew.
  if (!roles.workload.is_observed() || roles.stable == nullptr || roles.canary == nullptr) return std::nullopt;
  const Pod* pod = ordinals.withdrawn();
  if (pod == nullptr) pod = ordinals.in_the_way();
  if (pod != nullptr && ordinals.may_stop(*pod)) return DeletePod{pod};
  return std::nullopt;
}

}  // namespace

Driver stateful_set_driver() {
  return {.secure = &secure_ordinals,
          .move = &move_ordinals,
          .has_reached =
              [](const Roles& roles, IntOrPercent goal) {
                return roles.is_at(goal) && (goal == kAllPods || roles.workload.hold->partition == kClosedPartition);
              },
          .restores_stable_pods_first = true,
          .caveat =
              "pods that a StatefulSet gains while a canary is being made may start as canaries, and are then "
              "replaced"};
}

}  // namespace inforce::rollout
