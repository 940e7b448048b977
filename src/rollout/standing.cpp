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
  for (const ReplicaSet& set : sets) {
    standing.total.actual += set.replicas;
    standing.available += set.available;
  }
  for (Tally* tally : {&standing.canaries, &standing.total}) tally->is_right = tally->actual == tally->declared;
  return standing;
}

// No step excuses too many canaries. Too few, or a total that is off, pass while pods are being moved.
void allow_for_movement(Standing& standing, bool is_moving) {
  is_moving = is_moving || standing.available < standing.total.actual;
  standing.canaries.is_on_its_way = is_moving && standing.canaries.actual < standing.canaries.declared;
  standing.total.is_on_its_way = is_moving;
}

Standing between_steps(std::string what, Count replicas, const ReplicaSet* canary, std::span<const ReplicaSet> sets) {
  Standing standing = counted(std::move(what), {replicas, 0}, canary, sets);
  standing.canaries.is_on_its_way = standing.total.is_on_its_way = true;
  return standing;
}

std::string step_text(Count step, std::size_t steps, Amount amount) {
  return fmt::format("step {} of {} ({})", step, steps, amount.text());
}

}  // namespace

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
      !next_move(workload, next.goal) && next.status.reason != kDeadlineExceeded;
  return standing;
}

Result<std::optional<Standing>> standing_under_kruise(const Node& rollout, const Deployment* deployment,
                                                      std::span<const ReplicaSet> sets) {
  const Progress status = Progress::read(rollout["status"]);
  if (status.phase != Phase::kProgressing) return std::nullopt;
  const Node& strategy = rollout["spec"]["strategy"]["canary"];
  if (deployment == nullptr || !strategy.is_set() || strategy["enableExtraWorkloadForCanary"].text == "true")
    return fail("it is in mid-release, and only partition canaries of Deployments are judged");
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
    return between_steps("the start or the end of the release", size, canary, sets);
  const auto amount = Amount::parse(steps[at.step - 1]["replicas"].text);
  if (!amount) return fail("step {} has no replicas", at.step);

  Standing standing = counted(step_text(at.step, steps.size(), *amount), split_for(*amount, size, {}), canary, sets);
  // Kruise leaves no stable pod for a number, nor at one replica.
  const bool may_take_all = size == 1 || (!amount->is_percent && amount->value >= size);
  if (may_take_all && standing.canaries.actual == size) standing.canaries = {size, size, true};
  if (standing.total.actual == size) standing.total = {size, size, true};
  allow_for_movement(standing, at.state != StepState::kPaused);
  return standing;
}

Result<std::optional<Standing>> standing_under_argo(const Node& rollout, std::span<const ReplicaSet> sets) {
  const Node& status = rollout["status"];
  const std::string& hash = status["currentPodHash"].text;
  if (status["stableRS"].text.empty() || status["stableRS"].text == hash) return std::nullopt;
  const Node& strategy = rollout["spec"]["strategy"]["canary"];
  if (!strategy.is_set() || strategy["trafficRouting"].is_set())
    return fail("it is in mid-release, and only canaries without traffic routing are judged");
  const auto found = std::ranges::find(sets, hash, &ReplicaSet::hash);
  const ReplicaSet* canary = found == sets.end() ? nullptr : &*found;
  const Count size = parse_integer(rollout["spec"]["replicas"].text).value_or(1);
  const auto& steps = strategy["steps"].children;
  const Count index = std::max<Count>(count_in(status["currentStepIndex"]), 0);
  const bool is_aborted = status["abort"].text == "true";
  if (!is_aborted && (index >= std::ssize(steps) || status["promoteFull"].text == "true"))
    return between_steps("the end of the release", size, canary, sets);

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
  return standing;
}

}  // namespace inforce::rollout
