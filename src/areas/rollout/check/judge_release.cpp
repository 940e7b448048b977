// Holds a release, or a workload between releases, against its step and against the clock.
#include <algorithm>

#include "areas/rollout/check/remarks.h"
#include "areas/rollout/checks.h"
#include "base/optional.h"
#include "base/text.h"

namespace inforce::rollout {
namespace {

Evidence controllers_status() { return {Basis::kReported, "the Rollout's status"}; }

// Since when nothing is known to have come nearer to what is declared.
std::optional<Time> stalled_since(const Release& release) {
  const StepComparison& comparison = *release.comparison;
  std::optional<Time> created;
  std::optional<Time> short_since;
  std::optional<Time> changed;
  for (const PodSet& set : release.sets) {
    created = std::max(created, std::optional(set.meta.created));
    changed = std::max(changed, set.changed);
    if (set.available < set.replicas) short_since = lesser(short_since, set.changed);
  }
  if (comparison.is_moving) {
    // Kruise notes when a step begins, and not each pod that comes up. Pods that keep crashing look the same.
    auto progress = std::max(comparison.last_progress,
                             comparison.available_canaries > 0 ? comparison.canaries_changed : std::nullopt);
    if (comparison.last_progress) progress = std::min(*progress, *comparison.last_progress + kLongestDeadline);
    return progress ? progress : created;
  }
  // A workload's condition turns with its first unavailable pod, of whichever version, so in a release it may be too
  // early. So may a ReplicaSet's time, which a count that drops to 0 doesn't move.
  const auto unavailable = std::max(comparison.is_idle ? std::nullopt : short_since, release.unavailable_since);
  for (const auto& time : {unavailable, short_since, changed, comparison.last_progress}) {
    if (time) return time;
  }
  return created;
}

class ReleaseJudge {
 public:
  ReleaseJudge(const Remarks& remarks, const Release& release)
      : remarks_(remarks),
        release_(release),
        comparison_(*release.comparison),
        wait_{stalled_since(release), std::min(release.deadline, kLongestDeadline), remarks.cluster.time} {}

  void run() {
    judge_count(kCanaryCount, comparison_.canaries, "of the template's version");
    judge_count(kReplicaTotal, comparison_.total, "in all");
    judge_availability();
    if (!release_.complaint) judge_progress();
  }

 private:
  [[nodiscard]] bool has_replica_sets() const { return comparison_.kind == Kind::kDeployment; }

  Conclusion waiting(Evidence evidence) {
    Conclusion conclusion = Conclusion::pending(wait_, std::move(evidence));
    is_overdue_ = is_overdue_ || conclusion.verdict() == Verdict::kDrift;
    return conclusion;
  }

  void judge_count(std::string_view check, const PodCount& tally, std::string_view what) {
    const Evidence evidence{Basis::kConfigured, has_replica_sets() ? "spec.replicas of the ReplicaSets" : "its pods"};
    std::string reason = fmt::format(
        "{} calls for {} {}, and the {} {}", comparison_.step, count_of(tally.declared, "pod"), what,
        has_replica_sets() ? "ReplicaSets have" : fmt::format("{} has", name_of(comparison_.kind)), tally.actual);
    const bool is_excess = check == kCanaryCount && comparison_.has_excess;
    Conclusion conclusion = Conclusion::drift(evidence);
    if (tally.is_right) {
      conclusion = Conclusion::in_force(evidence);
    } else if (is_excess) {
      reason += "; the excess can't be taken back, as it makes every new pod from its template";
    } else if (tally.is_on_its_way && comparison_.is_paused_by_hand) {
      conclusion = Conclusion::warning(evidence);
      reason += "; it was paused on its way there";
    } else if (tally.is_on_its_way) {
      conclusion = waiting(evidence);
    }
    Finding& finding = remarks_.add(check, std::move(conclusion), std::move(reason));
    finding.amounts = {tally.declared, tally.actual, Unit::kPods};
    if (is_excess) finding.details.emplace_back(kExcessDetail, std::to_string(tally.actual - tally.declared));
  }

  // Of the pods that the ReplicaSets ask for, since the counts tell of those that they don't.
  void judge_availability() {
    const Evidence evidence{
        Basis::kReported, has_replica_sets() ? "status.availableReplicas of the ReplicaSets" : "its pods' conditions"};
    const Count canaries =
        comparison_.is_idle ? 0 : std::min(comparison_.canaries.declared, comparison_.canaries.actual);
    const Count pods = std::min(comparison_.total.declared, comparison_.total.actual);
    const bool lacks_canaries =
        comparison_.available_canaries < fewest_available(canaries, comparison_.canaries_that_may_fail);
    const bool lacks_pods = comparison_.available < fewest_available(pods, comparison_.pods_that_may_fail);
    const bool is_on_canaries = lacks_canaries || (!lacks_pods && comparison_.available_canaries < canaries);
    const Amounts amounts{is_on_canaries ? canaries : pods,
                          is_on_canaries ? comparison_.available_canaries : comparison_.available, Unit::kPods};
    std::string reason =
        fmt::format("{} of {} {}{} available", *amounts.actual, count_of(*amounts.declared, "pod"),
                    is_on_canaries ? "of the template's version " : "", amounts.actual == 1 ? "is" : "are");
    if (pods == 0 && comparison_.total.declared > 0) return;
    Conclusion conclusion = Conclusion::in_force(evidence);
    if (lacks_canaries || lacks_pods || (amounts.actual < amounts.declared && comparison_.is_moving)) {
      conclusion = waiting(evidence);
    } else if (amounts.actual < amounts.declared) {
      conclusion = Conclusion::warning(evidence);
      reason += ", which its strategy tolerates";
    }
    remarks_.add(kAvailability, std::move(conclusion), std::move(reason)).amounts = amounts;
  }

  void judge_progress() {
    const Time now = remarks_.cluster.time;
    const bool has_a_deadline = comparison_.is_moving && !comparison_.is_paused_by_hand;
    const Conclusion clock = Conclusion::pending(wait_, controllers_status());
    const std::string what = comparison_.is_idle ? "the workload's update" : comparison_.step;
    if ((has_a_deadline && clock.verdict() == Verdict::kDrift) || (is_overdue_ && !comparison_.is_idle)) {
      remarks_.add(kProgress, clock,
                   fmt::format("{} has made no progress for {}", what, format_age(now - *wait_.since)));
    } else if (has_a_deadline && clock.verdict() == Verdict::kUnknown) {
      remarks_.add(kProgress, clock, fmt::format("since when {} has been under way can't be told", what));
    } else if (comparison_.pause_end && !comparison_.is_paused_by_hand &&
               now > *comparison_.pause_end + wait_.patience) {
      remarks_.add(kProgress, Conclusion::drift(controllers_status()),
                   fmt::format("the pause of {} ended at {}, and nothing has gone on", what,
                               format_time(*comparison_.pause_end)));
    } else if (!comparison_.unknown_step.empty()) {
      remarks_.skip(kProgress, fmt::format("whether a step of the kind {} gets on can't be told",
                                           quote(comparison_.unknown_step)));
    } else {
      remarks_.add(kProgress, Conclusion::in_force(controllers_status()),
                   comparison_.is_idle ? "no release is under way"
                                       : what + (has_a_deadline ? " is within its deadline" : " waits as declared"));
    }
  }

  const Remarks& remarks_;
  const Release& release_;
  const StepComparison& comparison_;
  Wait wait_;
  bool is_overdue_ = false;
};

}  // namespace

void judge_release(const Remarks& remarks, const Release& release) {
  if (release.comparison) {
    ReleaseJudge(remarks, release).run();
  } else {
    remarks.add(kCanaryCount, Conclusion::unknown(), release.comparison.error().message);
  }
  if (const auto& complaint = release.complaint)
    remarks.add(kProgress, complaint->conclusion, complaint->reason).fix = {complaint->fix};
}

}  // namespace inforce::rollout
