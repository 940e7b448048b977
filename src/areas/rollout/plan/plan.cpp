#include "areas/rollout/plan/plan.h"

#include <algorithm>

#include "areas/rollout/plan/batches.h"
#include "areas/rollout/plan/steps.h"
#include "areas/rollout/traffic/shift.h"
#include "areas/rollout/workloads/deployment.h"
#include "areas/rollout/workloads/fence.h"
#include "base/text.h"

namespace inforce::rollout {
namespace {

// Most pods are ready before it is worth a list to name one.
constexpr std::chrono::seconds kQuietWait{2};
// A move that waits for the traffic may be let through by the time alone.
constexpr std::chrono::seconds kHeldMoveRecheck{5};

// A ControllerRevision doesn't change with its pods.
std::string key_of(const PodSet& set) {
  if (set.owner_kind == Kind::kDeployment) return set.meta.name + "@" + set.meta.resource_version;
  return fmt::format("{}@{}@{}", set.meta.name, set.available, format_time(set.changed.value_or(Time())));
}

// Writes the status only if there is nothing else to do.
Decision decide_on(Action action, const Rollout& rollout, RolloutStatus status, Time now) {
  status.observed_generation = rollout.meta.generation;
  status.notes = notes_on(rollout.spec, rollout.kind);
  status.is_blue_green = rollout.spec && rollout.spec->is_blue_green;
  status.update_conditions(now);
  if (std::holds_alternative<DoNothing>(action) && status != rollout.status) action = WriteStatus{};
  return {action, &rollout, std::move(status)};
}

RolloutStatus not_in_force(const Rollout& rollout, Phase phase, Reason reason, std::string message) {
  return {.phase = phase,
          .reason = reason,
          .message = std::move(message),
          .released = rollout.status.released,
          .history = rollout.status.history,
          .left = rollout.status.left,
          .undone_at = rollout.status.undone_at,
          .abort_cause = phase == Phase::kInitial ? rollout.status.abort_cause : "",
          .put_back = phase == Phase::kInitial ? rollout.status.put_back : std::nullopt,
          .conditions = rollout.status.conditions};
}

bool has_finalizer(const Rollout& rollout) {
  return is_among(kFinalizer, rollout.finalizers) || is_among(kKruiseFinalizer, rollout.finalizers);
}

Decision for_one_aside(const Rollout& rollout, const Rollout* owner, Time now) {
  if (has_finalizer(rollout)) return {RemoveFinalizer{}, &rollout, rollout.status};
  if (rollout.meta.is_deleted) return {};
  return decide_on(
      DoNothing{}, rollout,
      rollout.is_disabled
          ? not_in_force(rollout, Phase::kDisabled, Reason::kDisabled,
                         fmt::format("disabled: the {} updates by its own strategy", name_of(rollout.kind)))
          : not_in_force(rollout, Phase::kInitial, Reason::kConflict,
                         fmt::format("spec.workloadRef.name: Rollout {} already has that {}", owner->meta.name,
                                     name_of(rollout.kind))),
      now);
}

bool has_a_successor(const Roles& roles) {
  const PodSet* best = choose_stable(roles.workload, roles.sets);
  return !best->is_patched && best->meta.name != roles.workload.hold->stable;
}

// Once the stable version has no pods and nothing is left to approve, a further version is tried beside the new one.
bool stable_is_outgrown(const Rollout& rollout, const Roles& roles) {
  const Position& at = rollout.status.position;
  const bool was_approved = at.state == StepState::kCompleted ||
                            (at.step == std::ssize(at.steps) && at.step > 0 && at.steps.back() == kAllPods);
  return at.release == roles.workload.hold->id && at.revision != roles.workload.fingerprint && was_approved &&
         !at.is_aborted && !roles.is_rolling_back() && (roles.stable == nullptr || roles.stable->replicas == 0) &&
         roles.total() > 0 && has_a_successor(roles);
}

// The release stays where it is.
Decision stand_still(const Rollout& rollout, Reason reason, std::string message, Time now) {
  RolloutStatus status = rollout.status;
  status.phase = Phase::kProgressing;
  status.reason = reason;
  status.message = std::move(message);
  status.awaited = {};
  return decide_on(DoNothing{}, rollout, std::move(status), now);
}

Decision without_a_stable(const Rollout& rollout, const Roles& roles, IntOrPercent step, Time now) {
  const Workload& workload = roles.workload;
  if (workload.kind == Kind::kDeployment &&
      is_among(workload.hold->stable_fingerprint(), {rollout.saved_stable, workload.fingerprint})) {
    // An empty one would adopt the pods that an orphaning deletion has left, and stop them.
    const Count replicas = roles.split_at(step).stable;
    return decide_on(RestoreStable{replicas}, rollout, rollout.status, now);
  }
  return stand_still(rollout, Reason::kStableLost,
                     fmt::format("the stable {} {} was deleted, and its template is not known; restore that "
                                 "template, or disable the Rollout to give every pod the new one",
                                 history_of(workload.kind).kind, workload.hold->stable),
                     now);
}

// With nothing to move, the status is to say what the release waits for.
Decision wait_for(const Rollout& rollout, Advance next, Time now) {
  const Awaited named = std::exchange(next.status.awaited, {});
  const PodSet* set = next.awaited;
  Action action;
  if (set != nullptr && named.set == key_of(*set)) {
    name_awaited(next.status, *set, named.pod);
  } else if (set != nullptr) {
    const Time due = set->changed > now ? now : set->changed.value_or(Time()) + kQuietWait;
    if (due <= now) action = NameAwaited{set};
    next.wake_by(due);
  }
  Decision decision = decide_on(action, rollout, std::move(next.status), now);
  decision.wake_at = next.wake_at;
  return decision;
}

const TrafficStatus& set_traffic(RolloutStatus& status, TrafficStatus traffic, Time now) {
  if (!traffic.is_in_force)
    traffic.lacking_since = std::min(status.traffic.value_or(TrafficStatus{}).lacking_since.value_or(now), now);
  return status.traffic.emplace(std::move(traffic));
}

// The one write that is due to the pods or the traffic, if any. It adds the traffic to the status.
std::optional<Action> move_or_shift(const Rollout& rollout, const Observed& observed, const Roles& roles, Advance& next,
                                    Time now) {
  const auto& traffic = observed.traffic;
  const Aim aim = traffic ? aim_of(rollout, next.status.position, roles, next.goal, *traffic) : Aim{};
  const IntOrPercent goal = traffic ? goal_for_pods(*traffic, aim, roles, next.goal) : next.goal;
  const Driver driver = driver_of(roles.workload.kind);
  if (auto action = driver.secure(roles, goal)) return action;
  if (roles.stable == nullptr && next.goal != kAllPods) return std::nullopt;
  if (next.puts_back) return PutStableBack{roles.stable};
  std::optional<Action> move = driver.move(roles, goal, next.excused());
  if (!traffic) {
    next.status.traffic.reset();
    return move;
  }
  Shift shifted = shift(*traffic, aim, roles, next.goal, move, now);
  shifted.status.share = share_digest_of(rollout, next.status.position);
  const TrafficStatus& status = set_traffic(next.status, std::move(shifted.status), now);
  if (!status.waits_for.empty()) next.status.message += "; " + status.waits_for;
  next.is_over = next.is_over && status.is_in_force;
  if (move && shifted.allows_the_move) return move;
  if (move) next.wake_by(now + kHeldMoveRecheck);
  return shifted.action;
}

Decision for_a_release(const Rollout& rollout, const Observed& observed, Time now) {
  const Workload& workload = *observed.workload;
  const bool is_a_deployment = workload.kind == Kind::kDeployment;
  if (is_a_deployment && !workload.is_paused)
    return decide_on(HandBack{}, rollout, rollout.status, now);  // someone has done half by hand
  if (!is_a_deployment && !observed.knows_pods) return {};
  Roles roles(workload, observed.sets, workload.hold->stable, observed.pods);
  // Until the built-in controller has seen the hold, it may still be rolling.
  if (workload.observed_generation <= workload.hold->generation) {
    RolloutStatus status = rollout.status;
    status.phase = Phase::kProgressing;
    status.reason = Reason::kInitializing;
    status.message = fmt::format("waiting for kube-controller-manager to see the {}'s {}", name_of(workload.kind),
                                 is_a_deployment ? "pause" : "hold");
    if (status.position.release != workload.hold->id) status.position = {.step = 1, .state = StepState::kBefore};
    const bool is_turned_down =
        status.put_back && status.put_back->revision == workload.fingerprint && workload.hold->restored.empty();
    if (!is_turned_down) status.put_back.reset();
    return decide_on(DoNothing{}, rollout, std::move(status), now);
  }
  if (workload.hold->stable.empty() || stable_is_outgrown(rollout, roles))
    return decide_on(ChooseStable{}, rollout, rollout.status, now);

  Advance next = advance(rollout, roles, now);
  roles.follow(next.status.position);
  next.status.protected_uid = observed.why_unguarded.empty() ? workload.meta.uid : "";
  const auto then = [&](const Action& action) {
    next.status.awaited = {};
    return decide_on(action, rollout, std::move(next.status), now);
  };
  // The reason is what the outcome is later told by.
  const bool is_stored =
      next.status.position == rollout.status.position && next.status.put_back == rollout.status.put_back &&
      next.status.shortage.has_value() == rollout.status.shortage.has_value() &&
      next.excused() >= rollout.status.shortage.value_or(Shortage{}).excused &&
      (!next.is_over ||
       (next.status.reason == rollout.status.reason && next.status.released == rollout.status.released));
  if (!is_stored) return then(WriteStatus{});
  if (const auto action = move_or_shift(rollout, observed, roles, next, now)) return then(*action);
  if (roles.stable == nullptr && next.goal != kAllPods) return without_a_stable(rollout, roles, next.goal, now);
  if (const auto label = observed.may_label_pods ? next_label(roles, next.status) : std::nullopt) return then(*label);
  if (next.is_over) return then(HandBack{});
  if (is_a_deployment && roles.stable != nullptr && rollout.meta.trouble.empty() &&
      !rollout.saved_stable.ends_with(roles.stable->fingerprint))
    return then(SaveStable{roles.stable});
  auto sampling = analyse(rollout, roles, observed.analysis, next, now);
  Decision decision = wait_for(rollout, std::move(next), now);
  decision.sampling = std::move(sampling);
  return decision;
}

RolloutStatus healthy(const Rollout& rollout, const Observed& observed) {
  const Workload& workload = *observed.workload;
  const RolloutStatus& before = rollout.status;
  RolloutStatus status{
      .phase = Phase::kHealthy,
      .reason = Reason::kIdle,
      .message = fmt::format("the next change of the {}'s template starts a canary", name_of(workload.kind)),
      .protected_uid = workload.meta.uid,
      .probed = observed.guard_version,
      .released = before.released,
      .history = before.history,
      .left = before.left,
      .undone_at = before.undone_at,
      .conditions = before.conditions};
  if (before.put_back && before.put_back->stable == workload.fingerprint) {
    status.put_back = before.put_back;
    status.abort_cause = before.abort_cause;
    status.reason = Reason::kAborted;
    status.message = fmt::format(
        "the last release was aborted{}{}, and the stable template was put back; `inforce rollout "
        "retry` starts it again, and `inforce rollout dismiss` accepts that",
        before.abort_cause.empty() ? "" : ", as ", before.abort_cause);
  } else if (had_no_canary(workload, observed.sets, before.released)) {
    status.reason = Reason::kNoCanary;
    status.message = fmt::format("{}; the next change starts one", kNoCanaryMessage);
  } else if (before.reason == Reason::kCancelling || before.reason == Reason::kRolledBack ||
             before.reason == Reason::kAborted) {
    status.reason = Reason::kRolledBack;
    status.message = "the last release was rolled back";
  } else if (before.reason == Reason::kCompleted || before.reason == Reason::kFinalising) {
    status.reason = Reason::kCompleted;
    status.message = "the last release is complete";
  }
  status.position = {.revision = workload.fingerprint, .step = std::ssize(rollout.spec->steps)};
  if (const PodSet* current = Roles(workload, observed.sets, "").canary)
    status.stable_hash = status.canary_hash = current->hash;
  return status;
}

std::vector<PodSet> without_history(const Workload& workload, std::vector<PodSet> sets) {
  std::erase_if(sets, [&](const PodSet& set) {
    return set.replicas == 0 && set.fingerprint != workload.fingerprint &&
           !(workload.hold && set.meta.name == workload.hold->stable);
  });
  return sets;
}

Decision for_the_owner(const Rollout& rollout, const Observed& observed, Time now) {
  const auto initial = [&](const Action& action, Reason reason, std::string message) {
    return decide_on(action, rollout, not_in_force(rollout, Phase::kInitial, reason, std::move(message)), now);
  };
  const bool is_there = observed.workload && !observed.workload->meta.is_deleted;
  if (!rollout.spec && (!is_there || !observed.workload->hold))
    return initial(DoNothing{}, Reason::kInvalid, rollout.spec.error().message);
  if (!observed.why_unwatched.empty())
    return rollout.status.phase == Phase::kProgressing
               ? stand_still(rollout, Reason::kUnreadable, observed.why_unwatched, now)
               : initial(DoNothing{}, Reason::kUnreadable, observed.why_unwatched);
  if (!is_among(kFinalizer, rollout.finalizers)) return decide_on(AddFinalizer{}, rollout, rollout.status, now);
  if (!is_there) {
    RolloutStatus status =
        not_in_force(rollout, Phase::kInitial, Reason::kWorkloadMissing,
                     fmt::format("spec.workloadRef.name: {} {} does not exist in namespace {}", name_of(rollout.kind),
                                 quote(rollout.workload), rollout.meta.namespace_name));
    // A restore may yet bring it, and an abort must still hold then.
    if (!rollout.status.position.release.empty()) status.position = rollout.status.position;
    return decide_on(DoNothing{}, rollout, std::move(status), now);
  }
  const Workload& workload = *observed.workload;
  if (std::string trouble = unreadable_among(&workload, without_history(workload, observed.sets)); !trouble.empty())
    return workload.hold ? stand_still(rollout, Reason::kUnreadable, std::move(trouble), now)
                         : initial(DoNothing{}, Reason::kUnreadable, std::move(trouble));
  if (workload.hold)
    return workload.is_managed ? for_a_release(rollout, observed, now)
                               : decide_on(Adopt{}, rollout, rollout.status, now);

  const std::string unseen = fmt::format("the webhook has not yet been seen to act on the {}", name_of(workload.kind));
  if (!workload.is_managed)
    return initial(rollout.status.protected_uid.empty() ? Action(Adopt{}) : DoNothing{}, Reason::kUnprotected, unseen);
  if (!observed.why_unguarded.empty())
    return initial(DoNothing{}, Reason::kUnprotected,
                   fmt::format("the webhook does not act on the {} as it must: {}", name_of(workload.kind),
                               observed.why_unguarded));
  const bool was_probed =
      rollout.status.protected_uid == workload.meta.uid && rollout.status.probed == observed.guard_version;
  if (!was_probed && !observed.webhook_was_seen) return initial(Probe{}, Reason::kUnprotected, unseen);
  if (const PodSet* hazard =
          workload.kind == Kind::kDeployment ? rolled_back_at_zero(workload, observed.sets) : nullptr)
    return decide_on(MoveSet{{.set = hazard, .deletes = true}}, rollout, healthy(rollout, observed), now);
  Decision decision = decide_on(DoNothing{}, rollout, healthy(rollout, observed), now);
  if (decision.is<DoNothing>() && !rollout.saved_stable.empty()) decision.action = SaveStable{};
  return decision;
}

Decision without_a_release(const Observed& observed, Time now) {
  const Shift undoing = undo_routing(*observed.traffic);
  const Rollout* rollout = owner_or_first_among(observed.rollouts);
  if (rollout == nullptr) return {undoing.action.value_or(DoNothing{})};
  RolloutStatus status = rollout->status;
  set_traffic(status, undoing.status, now);
  if (!undoing.action) status.message = "giving the routes back to their owner; " + undoing.status.waits_for;
  // Its last change is not carried out until then.
  Decision decision = decide_on(undoing.action.value_or(DoNothing{}), *rollout, std::move(status), now);
  decision.status.observed_generation = rollout->status.observed_generation;
  if (decision.is<WriteStatus>() && decision.status == rollout->status) decision.action = DoNothing{};
  return decision;
}

}  // namespace

const Rollout* owner_among(const std::vector<Rollout>& rollouts) {
  const Rollout* owner = nullptr;
  const auto rank = [](const Rollout& rollout) {
    return std::tuple(!has_finalizer(rollout), !rollout.spec, rollout.meta.created,
                      std::string_view(rollout.meta.name));
  };
  for (const Rollout& rollout : rollouts) {
    if (!rollout.meta.is_deleted && !rollout.is_disabled && (owner == nullptr || rank(rollout) < rank(*owner)))
      owner = &rollout;
  }
  return owner;
}

const Rollout* owner_or_first_among(const std::vector<Rollout>& rollouts) {
  const Rollout* owner = owner_among(rollouts);
  return owner != nullptr || rollouts.empty() ? owner : &rollouts.front();
}

void name_awaited(RolloutStatus& status, const PodSet& set, std::string pod) {
  status.message +=
      pod.empty() ? fmt::format("; not all pods of {} {} are available", history_of(set.owner_kind).kind, set.meta.name)
                  : "; pod " + pod + " is not ready";
  if (pod.empty() && !set.failure.empty()) status.message += ": " + set.failure;
  status.awaited = {key_of(set), std::move(pod)};
}

Decision decide(const Observed& observed, Time now) {
  const Rollout* owner = owner_among(observed.rollouts);
  const auto& workload = observed.workload;
  if (workload && workload->kind == Kind::kDeployment && !workload->hold && !workload->meta.is_deleted) {
    const bool is_protected = owner != nullptr && workload->is_managed && workload->meta.trouble.empty();
    if (const PodSet* set = wrongly_fenced_outside_a_release(*workload, observed.sets, is_protected))
      return {ToggleFence{set}, owner, owner != nullptr ? owner->status : RolloutStatus{}};
  }
  // A restore from a backup may bring the Rollout later.
  if (observed.rollouts.empty() && workload && workload->hold && workload->hold->is_copied_to(workload->meta.uid))
    return {};
  // The stable Service must not stay pinned while Kubernetes replaces the pods.
  const bool is_in_a_release = owner != nullptr && workload && workload->hold && !workload->meta.is_deleted;
  if (observed.traffic && observed.traffic->is_touched() && !is_in_a_release) return without_a_release(observed, now);
  if (owner == nullptr && workload && (workload->is_managed || workload->hold)) {
    const Rollout* last = observed.rollouts.empty() ? nullptr : observed.rollouts.data();
    // Only the webhook can end a hold, and it is asked only about a workload with the label.
    return {workload->is_managed ? Action(LetGo{}) : Adopt{}, last, last != nullptr ? last->status : RolloutStatus{}};
  }
  Decision decision = owner != nullptr ? for_the_owner(*owner, observed, now) : Decision{};
  for (const Rollout& rollout : observed.rollouts) {
    if (&rollout == owner || !decision.is<DoNothing>()) continue;
    if (Decision aside = for_one_aside(rollout, owner, now); !aside.is<DoNothing>()) return aside;
  }
  return decision;
}

}  // namespace inforce::rollout
