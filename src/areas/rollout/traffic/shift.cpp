#include "areas/rollout/traffic/shift.h"

#include "areas/rollout/traffic/ladder.h"
#include "areas/rollout/traffic/switchboard.h"

namespace inforce::rollout {
namespace {

// Pods that don't come up may lack the very room that others would make by going.
constexpr std::chrono::seconds kPatienceWithNewPods{30};

struct Loss {
  const PodSet* set;
  Count left;  // of its pods
};

std::optional<Loss> loss_in(const std::optional<Action>& move, const Roles& roles) {
  if (!move) return std::nullopt;
  if (const auto* moving = std::get_if<MoveSet>(&*move)) {
    const Move& write = moving->move;
    if (write.set == nullptr || write.replicas >= write.set->replicas) return std::nullopt;
    return Loss{write.set, write.replicas};
  }
  if (const auto* deleting = std::get_if<DeletePod>(&*move)) {
    const auto set = std::ranges::find(roles.sets, deleting->pod->hash, &PodSet::hash);
    return set == roles.sets.end() ? std::nullopt : std::optional(Loss{&*set, set->replicas - 1});
  }
  const auto* opening = std::get_if<SetPartition>(&*move);
  if (opening == nullptr || roles.stable == nullptr || opening->partition >= roles.workload.hold->partition)
    return std::nullopt;
  return Loss{roles.stable, roles.stable->replicas - 1};
}

// Some proxies also send to a pod that is being deleted, for as long as it is ready.
bool others_may_answer(const Roles& roles, const PodSet& set) {
  return roles.total() > set.replicas || std::ranges::any_of(roles.pods, [&](const Pod& pod) {
           return pod.hash != set.hash && (!pod.is_leaving || (pod.ready_since && !pod.is_stuck));
         });
}

bool is_pinned_to(const Traffic& traffic, const PodSet* set) {
  return set != nullptr && traffic.stable && traffic.stable->is_current && traffic.stable->pin == set->hash;
}

std::string problem_of(const Traffic& traffic) {
  if (!traffic.problem.empty()) return fmt::format("Service {}: {}", traffic.claim.service, traffic.problem);
  for (const Route& route : traffic.routes) {
    if (!route.problem.empty()) return fmt::format("{}: {}", route.description, route.problem);
  }
  return "";
}

class Shifter {
 public:
  Shifter(const Traffic& traffic, const Aim& aim, const Roles& roles, IntOrPercent goal, std::optional<Loss> loss,
          Time now)
      : traffic_(traffic),
        aim_(aim),
        roles_(roles),
        stable_(*roles.stable),
        goal_(goal),
        loss_(loss),
        now_(now),
        board_(traffic) {}

  Shift run() {
    if (aim_.kind == Aim::Kind::kStableOnly) return keep_to_stable();
    if (aim_.kind == Aim::Kind::kSwitch && traffic_.stable && roles_.canary != nullptr &&
        traffic_.stable->pin == roles_.canary->hash) {
      const bool is_settled = board_.pin(roles_.canary->hash) && board_.route_to(std::nullopt) && board_.drain();
      return board_.finish(false, is_settled || !loss_);
    }
    // A version that was given up loses its requests before the next gets any.
    if (has_another_canary() && traffic_.has_touched_a_route() && !withdraw())
      return board_.finish(false, may_withdraw_pods());
    const bool is_in_force = split();
    if (is_in_force && aim_.kind == Aim::Kind::kSwitch) board_.act(PinService{roles_.canary->hash});
    return board_.finish(is_in_force && aim_.kind == Aim::Kind::kSplit, allows_the_loss(is_in_force));
  }

 private:
  [[nodiscard]] Count size() const { return std::max<Count>(roles_.workload.replicas, 1); }
  [[nodiscard]] Count ready_canaries() const { return traffic_.canary ? traffic_.canary->ready : 0; }
  [[nodiscard]] bool canaries_are_ready() const {
    return roles_.available_canaries() >= aim_.fewest_canaries && ready_canaries() >= aim_.fewest_canaries;
  }
  [[nodiscard]] bool has_another_canary() const {
    return traffic_.canary && (roles_.canary == nullptr || traffic_.canary->pin != roles_.canary->hash);
  }

  // The weight that the canaries must keep, or the stable pods would be overloaded.
  [[nodiscard]] Count weight_to_keep() const {
    const bool has_all_its_pods = stable_.available >= roles_.target_of(&stable_, goal_);
    const bool loses_the_last = loss_ && loss_->set != &stable_ && loss_->left == 0;
    return has_all_its_pods || loses_the_last ? 0 : std::max<Count>(100 - (kMostLoad * stable_.available / size()), 0);
  }

  // After a switch, the Service is pinned to a version that is now being left.
  bool turn_the_service_back() {
    const auto& service = traffic_.stable;
    if (!service || !service->is_claimed) return true;
    if (!service->pin.empty() && service->pin != stable_.hash)
      return board_.pin(kMostLoad * stable_.available >= 100 * size() ? stable_.hash : "");
    // The weights must not wait for its endpoints.
    return service->is_intact || board_.pin(service->pin);
  }

  bool withdraw() {
    if (!turn_the_service_back()) return false;
    const Count weight =
        ready_canaries() == 0 ? 0 : std::min(board_.share().value_or(Share{}).weight, weight_to_keep());
    if (!board_.route_to(weight > 0 ? std::optional(Share{weight}) : std::nullopt)) return false;
    if (weight > 0)
      return board_.wait_for(fmt::format("the canaries keep {}% until more stable pods are available", weight));
    return (!traffic_.stable || !traffic_.stable->is_claimed || board_.pin(traffic_.stable->pin)) && board_.drain();
  }

  // Those that still have weight go only to make room for stable ones.
  [[nodiscard]] bool may_withdraw_pods() const {
    if (!loss_ || loss_->set == &stable_) return !loss_ || !board_.share();
    if (!is_drained(traffic_)) return false;
    if (!board_.share()) return !traffic_.stable || !traffic_.stable->is_claimed || traffic_.stable->is_current;
    return loss_->left > 0 && (stable_.available >= stable_.replicas || traffic_.proved_for >= kPatienceWithNewPods);
  }

  Shift keep_to_stable() {
    // The pods of a ReplicaSet that was deleted go only when the garbage collector gets to them.
    const bool has_old_canaries = ready_canaries() > 0 && traffic_.canary->pin != stable_.hash;
    const bool is_done = withdraw() && !has_old_canaries && !others_may_answer(roles_, stable_) && board_.take_down();
    return board_.finish(is_done, may_withdraw_pods());
  }

  // Pinned, the stable pods have all the requests until the weight is there.
  [[nodiscard]] bool may_pin() const {
    const bool others_serve =
        std::ranges::any_of(roles_.sets, [&](const PodSet& set) { return &set != &stable_ && set.available > 0; });
    const Count due = std::min(roles_.target_of(&stable_, goal_), size() - roles_.canaries());
    return !others_serve || kMostLoad * stable_.available >= 100 * size() ||
           (stable_.available >= due &&
            (ready_canaries() == 0 ? roles_.available_canaries() == 0 : board_.share() && is_proved(traffic_)));
  }

  // As when one upgrade gives both the selector and the template a new label.
  bool selects_the_stable_pods() {
    return traffic_.stable->ready > 0 || stable_.available == 0 ||
           board_.wait_for(
               fmt::format("Service {} selects none of the stable pods; mend its selector, or promote the release",
                           traffic_.claim.service));
  }

  bool pin_the_stable_version() {
    const Backend& service = *traffic_.stable;
    if (!turn_the_service_back()) return false;
    if (service.pin == stable_.hash) return true;
    if (!board_.pin("")) return false;
    if (!service.stranger.empty())
      return board_.wait_for(
          fmt::format("Service {} also has pod {}, which is not this workload's and would be cut off",
                      traffic_.claim.service, service.stranger));
    return selects_the_stable_pods() && (!may_pin() || board_.pin(stable_.hash));
  }

  [[nodiscard]] std::optional<Share> share_for_now() const {
    if (roles_.canary == nullptr || has_another_canary() || ready_canaries() == 0) return std::nullopt;
    Share share = board_.share().value_or(Share{});
    if (!is_pinned_to(traffic_, &stable_)) return share;
    if (const Count kept = std::min(share.weight, weight_to_keep()); share.weight > aim_.share.weight)
      return kept > aim_.share.weight ? Share{kept} : aim_.share;
    if (canaries_are_ready()) return aim_.share;
    // Stable pods that go to make room hand their requests over first.
    const Count ready = std::min(ready_canaries(), roles_.available_canaries());
    if (loss_ && loss_->set == &stable_ && ready > 0 && is_proved(traffic_))
      share.weight = std::clamp(100 * ready / (ready + loss_->left), share.weight, aim_.share.weight);
    return share;
  }

  bool split() {
    if (const std::string problem = problem_of(traffic_); !problem.empty()) {
      if (ready_canaries() == 0 && !board_.route_to(std::nullopt)) return false;
      return board_.wait_for(problem);
    }
    if (!pin_the_stable_version()) return false;
    if (roles_.canary != nullptr && (!traffic_.canary || has_another_canary() || !traffic_.canary->is_intact))
      return board_.act(WriteCanaryService{roles_.canary->hash});
    const std::optional<Share> share = share_for_now();
    if (!board_.route_to(share, true)) return false;
    if (traffic_.stable->pin != stable_.hash)
      return board_.wait_for("the stable pods are too few to take its Service's requests");
    if (!board_.pin(stable_.hash) || !selects_the_stable_pods()) return false;
    if (!share && roles_.available_canaries() > 0)
      return board_.wait_for(
          fmt::format("Service {} has no ready endpoint", canary_service_of(traffic_.claim.service)));
    return share == aim_.share &&
           std::ranges::all_of(traffic_.routes, [&](const Route& route) { return route.share() == share; });
  }

  [[nodiscard]] bool allows_the_loss(bool is_in_force) const {
    if (!loss_ || (loss_->set != &stable_ && loss_->set != roles_.canary)) return true;
    if (!traffic_.stable || traffic_.stable->pin.empty()) return !board_.share().has_value() || is_drained(traffic_);
    if (is_in_force || !is_drained(traffic_)) return is_drained(traffic_);
    if (loss_->set != &stable_) return may_withdraw_pods();
    if (roles_.available_canaries() >= aim_.fewest_canaries) return false;
    const bool needs_room = roles_.canaries() < roles_.target_of(roles_.canary, goal_);
    return needs_room || roles_.canary->changed.value_or(roles_.canary->meta.created) + kPatienceWithNewPods <= now_;
  }

  const Traffic& traffic_;
  const Aim& aim_;
  const Roles& roles_;
  const PodSet& stable_;
  IntOrPercent goal_;
  std::optional<Loss> loss_;
  Time now_;
  Switchboard board_;
};

}  // namespace

Aim aim_of(const Rollout& rollout, const Position& position, const Roles& roles, IntOrPercent goal,
           const Traffic& traffic) {
  const Count canaries = roles.split_at(goal).canary;
  if (!traffic.is_declared || (roles.stable == nullptr && goal == kAllPods)) return {};
  // Nodes that come and go can leave a DaemonSet with no stable pod, and a pinned Service would then have none at all.
  if (roles.workload.kind == Kind::kDaemonSet && roles.stable != nullptr && roles.stable->replicas == 0) return {};
  if (roles.is_rolling_back() || canaries == 0) return {Aim::Kind::kStableOnly};
  const Count fewest =
      fewest_available(canaries, rollout.spec ? rollout.spec->failure_threshold.rounded_up(canaries) : 0);
  if (goal == kAllPods) {
    const bool has_switched = traffic.stable && roles.canary != nullptr && traffic.stable->pin == roles.canary->hash;
    if (has_switched && others_may_answer(roles, *roles.canary)) return {Aim::Kind::kSwitch, {100}, fewest};
    const bool switches = rollout.spec && rollout.spec->switches_at_the_end() && roles.is_extra &&
                          roles.stable != nullptr && roles.stable->replicas > 0 && problem_of(traffic).empty();
    return switches ? Aim{Aim::Kind::kSwitch, {100}, fewest} : Aim{};
  }
  // While the Rollout is invalid, the split stays as it is.
  const bool is_pinned = traffic.stable && !traffic.stable->pin.empty();
  const std::optional<Share> share = rollout.spec ? rollout.spec->steps.at(position.step - 1).share
                                     : is_pinned  ? std::optional(Switchboard(traffic).share().value_or(Share{}))
                                                  : std::nullopt;
  return share ? Aim{Aim::Kind::kSplit, *share, fewest} : Aim{};
}

IntOrPercent goal_for_pods(const Traffic& traffic, const Aim& aim, const Roles& roles, IntOrPercent goal) {
  if (aim.kind != Aim::Kind::kSplit && aim.kind != Aim::Kind::kSwitch) return goal;
  if (aim.kind == Aim::Kind::kSwitch) {
    if (traffic.stable && roles.canary != nullptr && traffic.stable->pin == roles.canary->hash) return goal;
    goal = {roles.workload.replicas};
  }
  // A canary that started now would get requests through the owner's Service.
  const bool may_grow = is_pinned_to(traffic, roles.stable) || roles.canaries() >= roles.split_at(goal).canary;
  return may_grow ? goal : IntOrPercent{roles.canaries()};
}

Shift undo_routing(const Traffic& traffic) {
  Switchboard board(traffic);
  if (!traffic.why_blind.empty()) return board.finish(board.wait_for(traffic.why_blind), false);
  const bool is_claimed = traffic.stable && traffic.stable->is_claimed;
  const bool is_done =
      (!is_claimed || board.pin("")) && board.route_to(std::nullopt) && board.drain() && board.take_down();
  return board.finish(is_done, is_done);
}

Shift shift(const Traffic& traffic, const Aim& aim, const Roles& roles, IntOrPercent goal,
            const std::optional<Action>& move, Time now) {
  const std::optional<Loss> loss = loss_in(move, roles);
  Shift result;
  if (aim.kind == Aim::Kind::kByPods || !traffic.why_blind.empty()) {
    result = undo_routing(traffic);
  } else if (roles.stable != nullptr) {
    result = Shifter(traffic, aim, roles, aim.kind == Aim::Kind::kSwitch ? IntOrPercent{roles.workload.replicas} : goal,
                     loss, now)
                 .run();
  }
  // New pods don't wait for a write to a route, which may keep failing, but an abort's weight goes before all else.
  const bool is_urgent = result.action && aim.kind == Aim::Kind::kStableOnly;
  result.allows_the_move = loss ? result.allows_the_move && !result.action : !is_urgent;
  if (loss && !result.allows_the_move && result.status.waits_for.empty() && result.status.is_in_force)
    result.status.waits_for = "the requests that were under way have the grace period to end";
  if (aim.kind == Aim::Kind::kByPods) return result;
  result.status.declared = aim.share.weight;
  result.status.is_split = aim.kind == Aim::Kind::kSplit;
  return result;
}

}  // namespace inforce::rollout
