#include "areas/rollout/check/step_comparison.h"

#include <algorithm>
#include <cmath>

#include "areas/rollout/check/traffic/declared.h"
#include "areas/rollout/plan/steps.h"
#include "areas/rollout/workloads/driver.h"
#include "base/text.h"
#include "kube/api/object.h"

namespace inforce::rollout {
namespace {

StepComparison counted(std::string step, Split declared, const PodSet* canary, std::span<const PodSet> sets) {
  StepComparison comparison{std::move(step),
                            {declared.canary, canary != nullptr ? canary->replicas : 0},
                            {declared.total()},
                            canary != nullptr ? canary->available : 0};
  if (canary != nullptr) comparison.canaries_changed = canary->changed;
  for (const PodSet& set : sets) {
    comparison.total.actual += set.replicas;
    comparison.available += set.available;
  }
  for (PodCount* tally : {&comparison.canaries, &comparison.total}) tally->is_right = tally->actual == tally->declared;
  return comparison;
}

// No step excuses too many canaries. Too few, or a total that is off, pass while pods are being moved.
void allow_for_movement(StepComparison& comparison, bool is_moving) {
  comparison.is_moving = is_moving;
  is_moving = is_moving || comparison.available < comparison.total.actual;
  comparison.canaries.is_on_its_way = is_moving && comparison.canaries.actual < comparison.canaries.declared;
  comparison.total.is_on_its_way = is_moving;
}

StepComparison between_steps(std::string what, Count replicas, const PodSet* canary, std::span<const PodSet> sets) {
  StepComparison comparison = counted(std::move(what), {replicas, 0}, canary, sets);
  comparison.canaries.is_on_its_way = comparison.total.is_on_its_way = comparison.is_moving = true;
  return comparison;
}

StepComparison idle(Count replicas, const PodSet* current, std::span<const PodSet> sets, bool is_moving) {
  StepComparison comparison = counted("with no release under way, the spec", {replicas, 0}, current, sets);
  // If only the size is off, the total says so.
  if (comparison.canaries.actual == comparison.total.actual)
    comparison.canaries = {comparison.total.actual, comparison.total.actual, true};
  comparison.is_idle = true;
  comparison.canaries.is_on_its_way = comparison.total.is_on_its_way = comparison.is_moving = is_moving;
  return comparison;
}

const PodSet* current_set_of_argo(const Value& rollout, std::span<const PodSet> sets) {
  const auto found = std::ranges::find(sets, rollout["status"]["currentPodHash"].text, &PodSet::hash);
  return found == sets.end() ? nullptr : &*found;
}

Count size_of_argo(const Value& rollout) { return parse_integer(rollout["spec"]["replicas"].text).value_or(1); }

StepComparison with_argos_limits(const Value& rollout, StepComparison comparison) {
  const Value& declared = rollout["spec"]["strategy"];
  Strategy strategy;
  strategy.take(declared[declared["canary"].is_set() ? "canary" : "blueGreen"]);
  comparison.pods_that_may_fail = unavailable_of(strategy, size_of_argo(rollout));
  const Value& progressing = condition_of(rollout, "Progressing");
  comparison.last_progress =
      std::max({parse_time(progressing["lastUpdateTime"].text), parse_time(progressing["lastTransitionTime"].text),
                parse_time(rollout["status"]["abortedAt"].text)});
  comparison.is_paused_by_hand = rollout["spec"]["paused"].is_true();
  return comparison;
}

std::optional<Time> end_of_argos_pause(const Value& rollout, const Value& step) {
  const auto length = parse_duration(step["pause"]["duration"].text);
  for (const Value& pause : rollout["status"]["pauseConditions"].children) {
    const auto start = parse_time(pause["startTime"].text);
    if (length && start && pause["reason"].text == "CanaryPauseStep")
      return *start + std::chrono::ceil<std::chrono::seconds>(*length);
  }
  return std::nullopt;
}

// With a router, its canaries come on top, unless dynamicStableScale has the stable version shrink with its weight.
StepComparison routed_under_argo(const Value& rollout, const PodSet* canary, std::span<const PodSet> sets) {
  const Value& strategy = rollout["spec"]["strategy"]["canary"];
  const auto& steps = strategy["steps"].children;
  const bool is_aborted = rollout["status"]["abort"].is_true();
  const Count index = std::max<Count>(count_in(rollout["status"]["currentStepIndex"]), 0);
  const Count size = size_of_argo(rollout);
  const auto pods_for = [&](double percent) {
    const auto pods = static_cast<Count>(std::ceil(percent * static_cast<double>(size) / 100));
    return pods == 0 ? 0 : std::max(pods, std::min(count_in(strategy["minPodsPerReplicaSet"]), size));
  };
  const double percent = is_aborted ? 0 : weight_under_argo(rollout);
  Split declared{pods_for(percent), strategy["dynamicStableScale"].is_true() ? pods_for(100 - percent) : size};
  for (Count earlier = 0; earlier <= index && !is_aborted; ++earlier) {
    const Value& scale = steps[earlier]["setCanaryScale"];
    if (!scale.is_set()) continue;
    const Count most =
        std::max<Count>(parse_integer(strategy["trafficRouting"]["maxTrafficWeight"].text).value_or(100), 1);
    declared.canary = scale["replicas"].is_set()
                          ? count_in(scale["replicas"])
                          : pods_for(scale["weight"].is_set() ? 100 * static_cast<double>(count_in(scale["weight"])) /
                                                                    static_cast<double>(most)
                                                              : percent);
  }
  // Versions that were given up, or aborted, keep their pods for a while.
  std::vector<PodSet> due;
  std::ranges::copy_if(sets, std::back_inserter(due), [](const PodSet& set) { return !set.scale_down_at; });
  const bool is_kept =
      canary != nullptr && is_aborted && (canary->scale_down_at || strategy["abortScaleDownDelaySeconds"].text == "0");
  if (is_kept && !canary->scale_down_at) declared.canary = canary->replicas;
  StepComparison comparison =
      counted(is_aborted ? "the abort" : fmt::format("step {} of {} ({:.3g}%)", index + 1, steps.size(), percent),
              declared, is_kept && canary->scale_down_at ? nullptr : canary, due);
  allow_for_movement(comparison, is_aborted
                                     ? !comparison.total.is_right
                                     : steps[index]["setWeight"].is_set() || steps[index]["setCanaryScale"].is_set());
  if (comparison.is_moving) comparison.canaries.is_on_its_way = true;
  if (!is_aborted) comparison.pause_end = end_of_argos_pause(rollout, steps[index]);
  return with_argos_limits(rollout, comparison);
}

StepComparison with_kruises_limits(const Value& rollout, const Workload& workload, StepComparison comparison) {
  const Value& progressing = condition_of(rollout, "Progressing");
  const Value& strategy = rollout["spec"]["strategy"];
  // Recreate is the hold's, and where the user's strategy was not saved, the default stands in.
  comparison.pods_that_may_fail =
      unavailable_of(workload.strategy.is_recreate ? Strategy() : workload.strategy, workload.replicas);
  comparison.canaries_that_may_fail = IntOrPercent::parse(strategy["canary"]["failureThreshold"].text)
                                          .value_or(kNoPods)
                                          .rounded_up(comparison.canaries.declared);
  // While it initializes, it writes canaryStatus anew every few seconds, and a further template doesn't move the
  // condition.
  comparison.last_progress = std::max(progressing["reason"].text == "Initializing"
                                          ? workload.spec_written
                                          : parse_time(rollout["status"]["canaryStatus"]["lastUpdateTime"].text),
                                      parse_time(progressing["lastUpdateTime"].text));
  comparison.is_paused_by_hand = strategy["paused"].is_true();
  return comparison;
}

std::string step_text(Count step, std::size_t steps, IntOrPercent amount) {
  return fmt::format("step {} of {} ({})", step, steps, amount.text());
}

}  // namespace

StepComparison compare_idle(const Workload& workload, std::span<const PodSet> sets) {
  const bool is_unobserved =
      workload.observed_generation > 0 && workload.observed_generation < workload.meta.generation;
  const bool has_several = std::ranges::count_if(sets, [](const PodSet& set) { return set.replicas > 0; }) > 1;
  StepComparison comparison = idle(workload.replicas, Roles(workload, sets, "").canary, sets,
                                   is_unobserved || (!workload.is_paused && (workload.is_rolling || has_several)));
  // Under Recreate that bounds nothing, and a Deployment counts as available only with all its pods.
  comparison.pods_that_may_fail =
      workload.strategy.is_recreate ? 0 : unavailable_of(workload.strategy, workload.replicas);
  comparison.last_progress = is_unobserved ? workload.spec_written : workload.last_progress;
  comparison.kind = workload.kind;
  if (workload.kind == Kind::kDeployment) return comparison;
  // These kinds have no condition that tells of progress.
  comparison.last_progress = workload.spec_written;
  for (const PodSet& set : sets) comparison.last_progress = std::max(comparison.last_progress, set.changed);
  if (workload.kind == Kind::kDaemonSet && comparison.total.actual == workload.replicas + workload.misscheduled)
    comparison.total.is_right = true;
  return comparison;
}

StepComparison compare_idle_under_argo(const Value& rollout, std::span<const PodSet> sets, Time now) {
  const Value& status = rollout["status"];
  const PodSet* current = current_set_of_argo(rollout, sets);
  std::vector<PodSet> due;
  std::ranges::copy_if(sets, std::back_inserter(due),
                       [&](const PodSet& set) { return &set == current || !(set.scale_down_at >= now); });
  return with_argos_limits(rollout, idle(size_of_argo(rollout), current, due,
                                         status["stableRS"].text.empty() || status["phase"].text == "Progressing"));
}

StepComparison compare_under_inforce(const Rollout& rollout, const Workload& workload, std::span<const PodSet> sets,
                                     std::span<const Pod> pods, Time now) {
  const PodSet* likely = choose_stable(workload, sets);
  const std::string& recorded = workload.hold->stable;
  Roles roles(workload, sets, recorded.empty() && likely != nullptr ? likely->meta.name : recorded, pods);
  const Advance next = advance(rollout, roles, now);
  const Position& at = next.status.position;
  roles.follow(at);
  const Driver driver = driver_of(workload.kind);
  StepComparison comparison = counted(
      roles.is_rolling_back() ? "the rollback"
      : at.is_aborted         ? "the abort"
      : next.goal == kNoPods  ? "the pause before the first step"
                              : step_text(at.step, at.steps.size(),
                                         at.state == StepState::kCompleted ? kAllPods : at.steps.at(at.step - 1)),
      roles.split_at(next.goal), roles.canary, sets);
  const auto& traffic = next.status.traffic;
  const bool waits_for_traffic = traffic && (!traffic->is_in_force || !traffic->waits_for.empty());
  // If a write is due and nobody makes it, nothing is on its way.
  comparison.canaries.is_on_its_way = comparison.total.is_on_its_way =
      (waits_for_traffic || !driver.move(roles, next.goal, next.excused())) &&
      next.status.reason != Reason::kDeadlineExceeded;
  comparison.kind = workload.kind;
  comparison.has_excess = !driver.makes_stable_pods && !at.is_aborted &&
                          comparison.canaries.actual > comparison.canaries.declared && next.goal != kAllPods;
  comparison.is_moving = (next.status.reason == Reason::kInRolling || next.status.reason == Reason::kFinalising) &&
                         !next.status.is_clock_stopped && !next.status.analysis;
  if (next.status.since != Time()) comparison.last_progress = next.status.since;
  comparison.pods_that_may_fail = unavailable_of(workload.strategy, workload.replicas);
  if (rollout.spec)
    comparison.canaries_that_may_fail = rollout.spec->failure_threshold.rounded_up(comparison.canaries.declared);
  return comparison;
}

Result<std::optional<StepComparison>> compare_under_kruise(const Value& rollout, const Workload* workload,
                                                           std::span<const PodSet> sets) {
  const RolloutStatus status = RolloutStatus::read(rollout["status"]);
  if (status.phase != Phase::kProgressing) return std::nullopt;
  const Value& strategy = rollout["spec"]["strategy"]["canary"];
  if (workload == nullptr || !strategy.is_set() || strategy["enableExtraWorkloadForCanary"].is_true())
    return fail("it is in mid-release, and only partition canaries of Deployments are judged");
  const std::string& state = rollout["status"]["canaryStatus"]["currentStepState"].text;
  if (std::ranges::count(kStateNames, state) == 0 &&
      !is_among(state, {"", "StepTrafficRouting", "StepMetricsAnalysis"}))
    return fail("its step is in the state {}, which is not one that inforce knows", quote(state));
  const PodSet* canary = Roles(*workload, sets, "").canary;
  const Count size = workload->replicas;
  const Position& at = status.position;
  const auto& steps = strategy["steps"].children;
  const bool is_ending = std::ranges::any_of(status.conditions, [](const Condition& condition) {
    return condition.type == "Progressing" &&
           is_among(condition.reason, {"Initializing", "Finalising", "Cancelling", "Completed"});
  });
  const bool is_rolling_back = canary != nullptr && !canary->hash.empty() && canary->hash == status.stable_hash;
  if (is_ending || is_rolling_back || at.state == StepState::kCompleted || at.step < 1 || at.step > std::ssize(steps))
    return with_kruises_limits(rollout, *workload,
                               between_steps("the start or the end of the release", size, canary, sets));
  const auto amount = IntOrPercent::parse(steps[at.step - 1]["replicas"].text);
  if (!amount) return fail("step {} has no replicas", at.step);

  StepComparison comparison =
      counted(step_text(at.step, steps.size(), *amount), split_for(*amount, size, {}), canary, sets);
  // Kruise leaves no stable pod for a number, nor at one replica.
  const bool may_take_all = size == 1 || (!amount->is_percent && amount->value >= size);
  if (may_take_all && comparison.canaries.actual == size) comparison.canaries = {size, size, true};
  if (comparison.total.actual == size) comparison.total = {size, size, true};
  allow_for_movement(comparison, at.state != StepState::kPaused);
  const auto pause = IntOrPercent::parse(steps[at.step - 1]["pause"]["duration"].text);
  if (pause && at.state == StepState::kPaused && status.since != Time())
    comparison.pause_end = status.since + std::chrono::seconds(pause->value);
  return with_kruises_limits(rollout, *workload, comparison);
}

Result<std::optional<StepComparison>> compare_under_argo(const Value& rollout, std::span<const PodSet> sets) {
  const Value& status = rollout["status"];
  const std::string& hash = status["currentPodHash"].text;
  if (status["stableRS"].text.empty() || status["stableRS"].text == hash) return std::nullopt;
  const Value& strategy = rollout["spec"]["strategy"]["canary"];
  if (!strategy.is_set()) return fail("it is in mid-release, and only canaries are judged");
  const PodSet* canary = current_set_of_argo(rollout, sets);
  const Count size = size_of_argo(rollout);
  const auto& steps = strategy["steps"].children;
  const Count index = std::max<Count>(count_in(status["currentStepIndex"]), 0);
  const bool is_aborted = status["abort"].is_true();
  if (!is_aborted && (index >= std::ssize(steps) || status["promoteFull"].is_true()))
    return with_argos_limits(rollout, between_steps("the end of the release", size, canary, sets));

  if (strategy["trafficRouting"].is_set()) return routed_under_argo(rollout, canary, sets);

  IntOrPercent weight{0, true};
  for (Count earlier = 0; earlier <= index && !is_aborted; ++earlier)
    weight.value = std::clamp<Count>(parse_integer(steps[earlier]["setWeight"].text).value_or(weight.value), 0, 100);
  const Count wanted = weight.rounded_up(size);
  StepComparison comparison = counted(is_aborted ? "the abort" : step_text(index + 1, steps.size(), weight),
                                      {wanted, size - wanted}, canary, sets);
  // Argo takes the nearest split, over one more pod if that is nearer, and keeps a pod on each side.
  const bool is_split = weight.value > 0 && weight.value < 100 && size > 0;
  const Count least = std::max<Count>(weight.rounded_down(size), size > 1 ? 1 : 0);
  const Count actual = comparison.canaries.actual;
  if (is_split && actual >= least && actual <= (comparison.total.actual > size ? weight.rounded_up(size + 1) : wanted))
    comparison.canaries = {actual, actual, true};
  if (is_split && comparison.total.actual == size + 1) comparison.total = {size + 1, size + 1, true};
  allow_for_movement(comparison, !is_aborted && steps[index]["setWeight"].is_set());
  // After an abort, canaries go only as stable pods become available.
  if (is_aborted) comparison.canaries.is_on_its_way = comparison.total.is_on_its_way;
  if (!is_aborted) comparison.pause_end = end_of_argos_pause(rollout, steps[index]);
  for (const Value& part : is_aborted ? std::span<const Value>() : steps[index].children) {
    if (!is_among(part.key, {"setWeight", "pause", "analysis", "experiment"})) comparison.unknown_step = part.key;
  }
  return with_argos_limits(rollout, comparison);
}

}  // namespace inforce::rollout
