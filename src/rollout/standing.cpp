#include "rollout/standing.h"

#include <algorithm>

#include "api/object.h"
#include "base/text.h"
#include "rollout/steps.h"

namespace inforce::rollout {
namespace {

Standing counted(std::string step, Split declared, const ReplicaSet* canary, std::span<const ReplicaSet> sets) {
  Standing standing{std::move(step),
                    {declared.canary, canary != nullptr ? canary->replicas : 0},
                    {declared.total()},
                    canary != nullptr ? canary->available : 0};
  if (canary != nullptr) standing.canaries_changed = canary->changed;
  for (const ReplicaSet& set : sets) {
    standing.total.actual += set.replicas;
    standing.available += set.available;
  }
  for (Tally* tally : {&standing.canaries, &standing.total}) tally->is_right = tally->actual == tally->declared;
  return standing;
}

// No step excuses too many canaries. Too few, or a total that is off, pass while pods are being moved.
void allow_for_movement(Standing& standing, bool is_moving) {
  standing.is_moving = is_moving;
  is_moving = is_moving || standing.available < standing.total.actual;
  standing.canaries.is_on_its_way = is_moving && standing.canaries.actual < standing.canaries.declared;
  standing.total.is_on_its_way = is_moving;
}

Standing between_steps(std::string what, Count replicas, const ReplicaSet* canary, std::span<const ReplicaSet> sets) {
  Standing standing = counted(std::move(what), {replicas, 0}, canary, sets);
  standing.canaries.is_on_its_way = standing.total.is_on_its_way = standing.is_moving = true;
  return standing;
}

Standing idle(Count replicas, const ReplicaSet* current, std::span<const ReplicaSet> sets, bool is_moving) {
  Standing standing = counted("with no release under way, the spec", {replicas, 0}, current, sets);
  // If only the size is off, the total says so.
  if (standing.canaries.actual == standing.total.actual)
    standing.canaries = {standing.total.actual, standing.total.actual, true};
  standing.is_idle = true;
  standing.canaries.is_on_its_way = standing.total.is_on_its_way = standing.is_moving = is_moving;
  return standing;
}

const ReplicaSet* current_set_of_argo(const Node& rollout, std::span<const ReplicaSet> sets) {
  const auto found = std::ranges::find(sets, rollout["status"]["currentPodHash"].text, &ReplicaSet::hash);
  return found == sets.end() ? nullptr : &*found;
}

Count size_of_argo(const Node& rollout) { return parse_integer(rollout["spec"]["replicas"].text).value_or(1); }

Standing with_argos_limits(const Node& rollout, Standing standing) {
  const Node& declared = rollout["spec"]["strategy"];
  Strategy strategy;
  strategy.take(declared[declared["canary"].is_set() ? "canary" : "blueGreen"]);
  standing.pods_that_may_fail = unavailable_of(strategy, size_of_argo(rollout));
  const Node& progressing = condition_of(rollout, "Progressing");
  standing.last_progress =
      std::max({parse_time(progressing["lastUpdateTime"].text), parse_time(progressing["lastTransitionTime"].text),
                parse_time(rollout["status"]["abortedAt"].text)});
  standing.is_paused_by_hand = rollout["spec"]["paused"].text == "true";
  return standing;
}

std::optional<Time> end_of_argos_pause(const Node& rollout, const Node& step) {
  const auto length = parse_duration(step["pause"]["duration"].text);
  for (const Node& pause : rollout["status"]["pauseConditions"].children) {
    const auto start = parse_time(pause["startTime"].text);
    if (length && start && pause["reason"].text == "CanaryPauseStep")
      return *start + std::chrono::ceil<std::chrono::seconds>(*length);
  }
  return std::nullopt;
}

Standing with_kruises_limits(const Node& rollout, const Deployment& deployment, Standing standing) {
  const Node& progressing = condition_of(rollout, "Progressing");
  const Node& strategy = rollout["spec"]["strategy"];
  // Recreate is the hold's, and where the user's strategy was not saved, the default stands in.
  standing.pods_that_may_fail =
      unavailable_of(deployment.strategy.is_recreate ? Strategy() : deployment.strategy, deployment.replicas);
  standing.canaries_that_may_fail = Amount::parse(strategy["canary"]["failureThreshold"].text)
                                        .value_or(kNoPods)
                                        .rounded_up(standing.canaries.declared);
  // While it initializes, it writes canaryStatus anew every few seconds, and a further template doesn't move the
  // condition.
  standing.last_progress = std::max(progressing["reason"].text == "Initializing"
                                        ? deployment.spec_written
                                        : parse_time(rollout["status"]["canaryStatus"]["lastUpdateTime"].text),
                                    parse_time(progressing["lastUpdateTime"].text));
  standing.is_paused_by_hand = strategy["paused"].text == "true";
  return standing;
}

std::string step_text(Count step, std::size_t steps, Amount amount) {
  return fmt::format("step {} of {} ({})", step, steps, amount.text());
}

}  // namespace

Standing idle_standing(const Deployment& deployment, std::span<const ReplicaSet> sets) {
  const bool is_unobserved =
      deployment.observed_generation > 0 && deployment.observed_generation < deployment.meta.generation;
  const bool has_several = std::ranges::count_if(sets, [](const ReplicaSet& set) { return set.replicas > 0; }) > 1;
  Standing standing = idle(deployment.replicas, Workload(deployment, sets, "").canary, sets,
                           is_unobserved || (!deployment.is_paused && (deployment.is_rolling || has_several)));
  // Under Recreate that bounds nothing, and a Deployment counts as available only with all its pods.
  standing.pods_that_may_fail =
      deployment.strategy.is_recreate ? 0 : unavailable_of(deployment.strategy, deployment.replicas);
  standing.last_progress = is_unobserved ? deployment.spec_written : deployment.last_progress;
  return standing;
}

Standing idle_standing_under_argo(const Node& rollout, std::span<const ReplicaSet> sets, Time now) {
  const Node& status = rollout["status"];
  const ReplicaSet* current = current_set_of_argo(rollout, sets);
  std::vector<ReplicaSet> due;
  std::ranges::copy_if(sets, std::back_inserter(due),
                       [&](const ReplicaSet& set) { return &set == current || !(set.scale_down_at >= now); });
  return with_argos_limits(rollout, idle(size_of_argo(rollout), current, due,
                                         status["stableRS"].text.empty() || status["phase"].text == "Progressing"));
}

Standing standing_under_inforce(const Rollout& rollout, const Deployment& deployment, std::span<const ReplicaSet> sets,
                                Time now) {
  const ReplicaSet* likely = choose_stable(deployment, sets);
  const std::string& recorded = deployment.hold->stable;
  const Workload workload(deployment, sets, recorded.empty() && likely != nullptr ? likely->meta.name : recorded);
  const Advance next = advance(rollout, workload, now);
  const Position& at = next.status.position;
  Standing standing = counted(workload.is_rolling_back() ? "the rollback"
                              : at.is_aborted            ? "the abort"
                              : next.goal == kNoPods     ? "the pause before the first step"
                                                         : step_text(at.step, at.steps.size(), next.goal),
                              split_for(next.goal, deployment.replicas, deployment.strategy), workload.canary, sets);
  // If a write is due and nobody makes it, nothing is on its way.
  standing.canaries.is_on_its_way = standing.total.is_on_its_way =
      !next_move(workload, next.goal, next.excused()) && next.status.reason != kDeadlineExceeded;
  standing.is_moving = is_among(next.status.reason, {"InRolling", "Finalising"}) && !next.status.is_clock_stopped;
  if (next.status.since != Time()) standing.last_progress = next.status.since;
  standing.pods_that_may_fail = unavailable_of(deployment.strategy, deployment.replicas);
  if (rollout.spec)
    standing.canaries_that_may_fail = rollout.spec->failure_threshold.rounded_up(standing.canaries.declared);
  return standing;
}

Result<std::optional<Standing>> standing_under_kruise(const Node& rollout, const Deployment* deployment,
                                                      std::span<const ReplicaSet> sets) {
  const Progress status = Progress::read(rollout["status"]);
  if (status.phase != Phase::kProgressing) return std::nullopt;
  const Node& strategy = rollout["spec"]["strategy"]["canary"];
  if (deployment == nullptr || !strategy.is_set() || strategy["enableExtraWorkloadForCanary"].text == "true")
    return fail("it is in mid-release, and only partition canaries of Deployments are judged");
  const std::string& state = rollout["status"]["canaryStatus"]["currentStepState"].text;
  if (std::ranges::count(kStateNames, state) == 0 &&
      !is_among(state, {"", "StepTrafficRouting", "StepMetricsAnalysis"}))
    return fail("its step is in the state {}, which is not one that inforce knows", quote(state));
  const ReplicaSet* canary = Workload(*deployment, sets, "").canary;
  const Count size = deployment->replicas;
  const Position& at = status.position;
  const auto& steps = strategy["steps"].children;
  const bool is_ending = std::ranges::any_of(status.conditions, [](const Condition& condition) {
    return condition.type == "Progressing" &&
           is_among(condition.reason, {"Initializing", "Finalising", "Cancelling", "Completed"});
  });
  const bool is_rolling_back = canary != nullptr && !canary->hash.empty() && canary->hash == status.stable_hash;
  if (is_ending || is_rolling_back || at.state == StepState::kCompleted || at.step < 1 || at.step > std::ssize(steps))
    return with_kruises_limits(rollout, *deployment,
                               between_steps("the start or the end of the release", size, canary, sets));
  const auto amount = Amount::parse(steps[at.step - 1]["replicas"].text);
  if (!amount) return fail("step {} has no replicas", at.step);

  Standing standing = counted(step_text(at.step, steps.size(), *amount), split_for(*amount, size, {}), canary, sets);
  // Kruise leaves no stable pod for a number, nor at one replica.
  const bool may_take_all = size == 1 || (!amount->is_percent && amount->value >= size);
  if (may_take_all && standing.canaries.actual == size) standing.canaries = {size, size, true};
  if (standing.total.actual == size) standing.total = {size, size, true};
  allow_for_movement(standing, at.state != StepState::kPaused);
  const auto pause = Amount::parse(steps[at.step - 1]["pause"]["duration"].text);
  if (pause && at.state == StepState::kPaused && status.since != Time())
    standing.pause_end = status.since + std::chrono::seconds(pause->value);
  return with_kruises_limits(rollout, *deployment, standing);
}

Result<std::optional<Standing>> standing_under_argo(const Node& rollout, std::span<const ReplicaSet> sets) {
  const Node& status = rollout["status"];
  const std::string& hash = status["currentPodHash"].text;
  if (status["stableRS"].text.empty() || status["stableRS"].text == hash) return std::nullopt;
  const Node& strategy = rollout["spec"]["strategy"]["canary"];
  if (!strategy.is_set() || strategy["trafficRouting"].is_set())
    return fail("it is in mid-release, and only canaries without traffic routing are judged");
  const ReplicaSet* canary = current_set_of_argo(rollout, sets);
  const Count size = size_of_argo(rollout);
  const auto& steps = strategy["steps"].children;
  const Count index = std::max<Count>(count_in(status["currentStepIndex"]), 0);
  const bool is_aborted = status["abort"].text == "true";
  if (!is_aborted && (index >= std::ssize(steps) || status["promoteFull"].text == "true"))
    return with_argos_limits(rollout, between_steps("the end of the release", size, canary, sets));

  Amount weight{0, true};
  for (Count earlier = 0; earlier <= index && !is_aborted; ++earlier)
    weight.value = std::clamp<Count>(parse_integer(steps[earlier]["setWeight"].text).value_or(weight.value), 0, 100);
  const Count wanted = weight.rounded_up(size);
  Standing standing = counted(is_aborted ? "the abort" : step_text(index + 1, steps.size(), weight),
                              {wanted, size - wanted}, canary, sets);
  // Argo takes the nearest split, over one more pod if that is nearer, and keeps a pod on each side.
  const bool is_split = weight.value > 0 && weight.value < 100 && size > 0;
  const Count least = std::max<Count>(weight.rounded_down(size), size > 1 ? 1 : 0);
  const Count actual = standing.canaries.actual;
  if (is_split && actual >= least && actual <= (standing.total.actual > size ? weight.rounded_up(size + 1) : wanted))
    standing.canaries = {actual, actual, true};
  if (is_split && standing.total.actual == size + 1) standing.total = {size + 1, size + 1, true};
  allow_for_movement(standing, !is_aborted && steps[index]["setWeight"].is_set());
  // After an abort, canaries go only as stable pods become available.
  if (is_aborted) standing.canaries.is_on_its_way = standing.total.is_on_its_way;
  if (!is_aborted) standing.pause_end = end_of_argos_pause(rollout, steps[index]);
  for (const Node& part : is_aborted ? std::span<const Node>() : steps[index].children) {
    if (!is_among(part.key, {"setWeight", "pause", "analysis", "experiment"})) standing.unknown_step = part.key;
  }
  return with_argos_limits(rollout, standing);
}

}  // namespace inforce::rollout
