#include "rollout/plan.h"

#include <algorithm>

#include "base/text.h"
#include "rollout/steps.h"

namespace inforce::rollout {
namespace {

using Kind = Action::Kind;

// Writes the status only if there is nothing else to do.
Action act(Kind kind, const Rollout& rollout, Progress status, Time now) {
  status.observed_generation = rollout.meta.generation;
  status.update_conditions(now);
  if (kind == Kind::kWait && status != rollout.status) kind = Kind::kWriteStatus;
  return {kind, &rollout, std::move(status)};
}

Progress not_in_force(const Rollout& rollout, Phase phase, std::string reason, std::string message) {
  return {.phase = phase,
          .reason = std::move(reason),
          .message = std::move(message),
          .released = rollout.status.released,
          .conditions = rollout.status.conditions};
}

bool has_finalizer(const Rollout& rollout) {
  return is_among(kFinalizer, rollout.finalizers) || is_among(kKruiseFinalizer, rollout.finalizers);
}

Action for_one_aside(const Rollout& rollout, const Rollout* owner, Time now) {
  if (has_finalizer(rollout)) return {Kind::kRemoveFinalizer, &rollout, rollout.status};
  if (rollout.meta.is_deleted) return {};
  return act(
      Kind::kWait, rollout,
      rollout.is_disabled
          ? not_in_force(rollout, Phase::kDisabled, "Disabled", "disabled: the Deployment updates by its own strategy")
          : not_in_force(
                rollout, Phase::kInitial, "Conflict",
                fmt::format("spec.workloadRef.name: Rollout {} already has that Deployment", owner->meta.name)),
      now);
}

// Once the stable version has no pods and nothing is left to approve, a further version is tried beside the new one.
bool stable_is_outgrown(const Rollout& rollout, const Workload& workload) {
  const Position& at = rollout.status.position;
  const bool was_approved = at.state == StepState::kCompleted ||
                            (at.step == std::ssize(at.steps) && at.step > 0 && at.steps.back() == kAllPods);
  return at.release == workload.deployment.hold->id && at.revision != workload.deployment.fingerprint && was_approved &&
         !at.is_aborted && !workload.is_rolling_back() && workload.stable->replicas == 0 && workload.total() > 0;
}

Action for_a_release(const Rollout& rollout, const Observed& observed, Time now) {
  const Deployment& deployment = *observed.deployment;
  if (!deployment.is_paused)
    return act(Kind::kHandBack, rollout, rollout.status, now);  // someone has done half by hand
  const Workload workload(deployment, observed.sets, deployment.hold->stable);
  // Until the built-in controller has seen the hold, it may still be rolling.
  if (deployment.observed_generation <= deployment.hold->generation) {
    Progress status = rollout.status;
    status.phase = Phase::kProgressing;
    status.reason = "Initializing";
    status.message = "waiting for kube-controller-manager to see the Deployment's pause";
    if (status.position.release != deployment.hold->id) status.position = {.step = 1, .state = StepState::kBefore};
    return act(Kind::kWait, rollout, std::move(status), now);
  }
  if (workload.stable == nullptr || stable_is_outgrown(rollout, workload))
    return act(Kind::kChooseStable, rollout, rollout.status, now);

  Advance next = advance(rollout, workload, now);
  next.status.protected_uid = observed.why_unguarded.empty() ? deployment.meta.uid : "";
  const auto move = next_move(workload, next.goal);
  // The reason is what the outcome is later told by.
  const bool is_stored = next.status.position == rollout.status.position &&
                         (!next.is_over || (next.status.reason == rollout.status.reason &&
                                            next.status.released == rollout.status.released));
  const Kind kind = !is_stored ? Kind::kWriteStatus : move ? Kind::kMove : next.is_over ? Kind::kHandBack : Kind::kWait;
  Action action = act(kind, rollout, std::move(next.status), now);
  action.move = move.value_or(Move{});
  action.wake_at = next.wake_at;
  return action;
}

Progress healthy(const Rollout& rollout, const Observed& observed) {
  const Deployment& deployment = *observed.deployment;
  const Progress& before = rollout.status;
  Progress status{.phase = Phase::kHealthy,
                  .reason = "Idle",
                  .message = "the next change of the Deployment's template starts a canary",
                  .protected_uid = deployment.meta.uid,
                  .probed = observed.guard_version,
                  .released = before.released,
                  .conditions = before.conditions};
  if (had_no_canary(deployment, observed.sets, before.released)) {
    status.reason = kNoCanary;
    status.message = fmt::format("{}; the next change starts one", kNoCanaryMessage);
  } else if (before.reason == kCancelling || before.reason == kRolledBack) {
    status.reason = kRolledBack;
    status.message = "the last release was rolled back";
  } else if (before.reason == kCompleted || before.reason == "Finalising") {
    status.reason = kCompleted;
    status.message = "the last release is complete";
  }
  status.position = {.revision = deployment.fingerprint, .step = std::ssize(rollout.spec->steps)};
  if (const ReplicaSet* current = Workload(deployment, observed.sets, "").canary)
    status.stable_hash = status.canary_hash = current->hash;
  return status;
}

Action for_the_owner(const Rollout& rollout, const Observed& observed, Time now) {
  const auto initial = [&](Kind kind, std::string reason, std::string message) {
    return act(kind, rollout, not_in_force(rollout, Phase::kInitial, std::move(reason), std::move(message)), now);
  };
  const bool is_there = observed.deployment && !observed.deployment->meta.is_deleted;
  if (!rollout.spec && (!is_there || !observed.deployment->hold))
    return initial(Kind::kWait, "Invalid", rollout.spec.error().message);
  if (!is_among(kFinalizer, rollout.finalizers)) return act(Kind::kAddFinalizer, rollout, rollout.status, now);
  if (!is_there)
    return initial(Kind::kWait, "WorkloadMissing",
                   fmt::format("spec.workloadRef.name: Deployment {} does not exist in namespace {}",
                               quote(rollout.deployment), rollout.meta.namespace_name));
  const Deployment& deployment = *observed.deployment;
  if (deployment.hold)
    return deployment.is_managed ? for_a_release(rollout, observed, now)
                                 : act(Kind::kAdopt, rollout, rollout.status, now);

  const std::string unseen = "the webhook has not yet been seen to act on the Deployment";
  if (!deployment.is_managed)
    return initial(rollout.status.protected_uid.empty() ? Kind::kAdopt : Kind::kWait, "Unprotected", unseen);
  if (!observed.why_unguarded.empty())
    return initial(Kind::kWait, "Unprotected",
                   "the webhook does not act on the Deployment as it must: " + observed.why_unguarded);
  const bool was_probed =
      rollout.status.protected_uid == deployment.meta.uid && rollout.status.probed == observed.guard_version;
  if (!was_probed && !observed.webhook_was_seen) return initial(Kind::kProbe, "Unprotected", unseen);
  const ReplicaSet* hazard = rolled_back_at_zero(deployment, observed.sets);
  Action action = act(hazard != nullptr ? Kind::kMove : Kind::kWait, rollout, healthy(rollout, observed), now);
  action.move = {.set = hazard, .deletes = true};
  return action;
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

Action next_action(const Observed& observed, Time now) {
  const Rollout* owner = owner_among(observed.rollouts);
  const auto& deployment = observed.deployment;
  if (owner == nullptr && deployment && (deployment->is_managed || deployment->hold)) {
    const Rollout* last = observed.rollouts.empty() ? nullptr : observed.rollouts.data();
    // Only the webhook can end a hold, and it is asked only about a Deployment with the label.
    return {deployment->is_managed ? Kind::kLetGo : Kind::kAdopt, last, last != nullptr ? last->status : Progress{}};
  }
  Action action = owner != nullptr ? for_the_owner(*owner, observed, now) : Action{};
  for (const Rollout& rollout : observed.rollouts) {
    if (&rollout == owner || action.kind != Kind::kWait) continue;
    if (Action aside = for_one_aside(rollout, owner, now); aside.kind != Kind::kWait) return aside;
  }
  return action;
}

}  // namespace inforce::rollout
