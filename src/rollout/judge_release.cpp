// Holds a release, or a workload between releases, against its step and against the clock.
#include <algorithm>

#include "base/text.h"
#include "rollout/checks.h"
#include "rollout/remarks.h"

namespace inforce::rollout {
namespace {

// Kubernetes takes 2^31 - 1 seconds for no deadline at all, and nothing may stay pending for ever.
constexpr std::chrono::seconds kLongestDeadline = std::chrono::days(1);

Evidence controllers_status() { return {Basis::kReported, "the Rollout's status"}; }

// Since when nothing is known to have come nearer to what is declared.
std::optional<Time> stalled_since(const Release& release) {
  const Standing& standing = *release.standing;
  std::optional<Time> created;
  std::optional<Time> short_since;
  std::optional<Time> changed;
  for (const ReplicaSet& set : release.sets) {
    created = std::max(created, std::optional(set.meta.created));
    changed = std::max(changed, set.changed);
    if (set.available < set.replicas && set.changed)
      short_since = std::min(*set.changed, short_since.value_or(*set.changed));
  }
  if (standing.is_moving) {
    // Kruise notes when a step begins, and not each pod that comes up. Pods that keep crashing look the same.
    auto progress =
        std::max(standing.last_progress, standing.available_canaries > 0 ? standing.canaries_changed : std::nullopt);
    if (standing.last_progress) progress = std::min(*progress, *standing.last_progress + kLongestDeadline);
    return progress ? progress : created;
  }
  // A workload's condition turns with its first unavailable pod, of whichever version, so in a release it may be too
  // early. So may a ReplicaSet's time, which a count that drops to 0 doesn't move.
  const auto unavailable = std::max(standing.is_idle ? std::nullopt : short_since, release.unavailable_since);
  for (const auto& time : {unavailable, short_since, changed, standing.last_progress}) {
    if (time) return time;
  }
  return created;
}

class ReleaseJudge {
 public:
  ReleaseJudge(const Remarks& remarks, const Release& release)
      : remarks_(remarks),
        release_(release),
        standing_(*release.standing),
        wait_{stalled_since(release), std::min(release.deadline, kLongestDeadline), remarks.scene.time} {}

  void run() {
    judge_count(kCanaryCount, standing_.canaries, "of the template's version");
    judge_count(kReplicaTotal, standing_.total, "in all");
    judge_availability();
    if (!release_.complaint) judge_progress();
  }

 private:
  Conclusion waiting(Evidence evidence) {
    Conclusion conclusion = Conclusion::pending(wait_, std::move(evidence));
    is_overdue_ = is_overdue_ || conclusion.verdict() == Verdict::kDrift;
    return conclusion;
  }

  void judge_count(std::string_view check, const Tally& tally, std::string_view what) {
    const Evidence evidence{Basis::kConfigured, "spec.replicas of the ReplicaSets"};
    std::string reason = fmt::format("{} calls for {} {}, and the ReplicaSets have {}", standing_.step,
                                     count_of(tally.declared, "pod"), what, tally.actual);
    Conclusion conclusion = Conclusion::drift(evidence);
    if (tally.is_right) {
      conclusion = Conclusion::in_force(evidence);
    } else if (tally.is_on_its_way && standing_.is_paused_by_hand) {
      conclusion = Conclusion::warning(evidence);
      reason += "; it was paused on its way there";
    } else if (tally.is_on_its_way) {
      conclusion = waiting(evidence);
    }
    remarks_.add(check, std::move(conclusion), std::move(reason)).amounts = {tally.declared, tally.actual, Unit::kPods};
  }

  // Of the pods that the ReplicaSets ask for, since the counts tell of those that they don't.
  void judge_availability() {
    const Evidence evidence{Basis::kReported, "status.availableReplicas of the ReplicaSets"};
    const Count canaries = standing_.is_idle ? 0 : std::min(standing_.canaries.declared, standing_.canaries.actual);
    const Count pods = std::min(standing_.total.declared, standing_.total.actual);
    const auto least = [](Count wanted, Count may_fail) {
      return std::min(wanted, std::max<Count>(wanted - may_fail, 1));
    };
    const bool lacks_canaries = standing_.available_canaries < least(canaries, standing_.canaries_that_may_fail);
    const bool lacks_pods = standing_.available < least(pods, standing_.pods_that_may_fail);
    const bool is_on_canaries = lacks_canaries || (!lacks_pods && standing_.available_canaries < canaries);
    const Amounts amounts{is_on_canaries ? canaries : pods,
                          is_on_canaries ? standing_.available_canaries : standing_.available, Unit::kPods};
    std::string reason =
        fmt::format("{} of {} {}{} available", *amounts.actual, count_of(*amounts.declared, "pod"),
                    is_on_canaries ? "of the template's version " : "", amounts.actual == 1 ? "is" : "are");
    if (pods == 0 && standing_.total.declared > 0) return;
    Conclusion conclusion = Conclusion::in_force(evidence);
    if (lacks_canaries || lacks_pods || (amounts.actual < amounts.declared && standing_.is_moving)) {
      conclusion = waiting(evidence);
    } else if (amounts.actual < amounts.declared) {
      conclusion = Conclusion::warning(evidence);
      reason += ", which its strategy tolerates";
    }
    remarks_.add(kAvailability, std::move(conclusion), std::move(reason)).amounts = amounts;
  }

  void judge_progress() {
    const Time now = remarks_.scene.time;
    const bool has_a_deadline = standing_.is_moving && !standing_.is_paused_by_hand;
    const Conclusion clock = Conclusion::pending(wait_, controllers_status());
    const std::string what = standing_.is_idle ? "the workload's update" : standing_.step;
    if ((has_a_deadline && clock.verdict() == Verdict::kDrift) || (is_overdue_ && !standing_.is_idle)) {
      remarks_.add(kProgress, clock,
                   fmt::format("{} has made no progress for {}", what, format_age(now - *wait_.since)));
    } else if (has_a_deadline && clock.verdict() == Verdict::kUnknown) {
      remarks_.add(kProgress, clock, fmt::format("since when {} has been under way can't be told", what));
    } else if (standing_.pause_end && !standing_.is_paused_by_hand && now > *standing_.pause_end + wait_.patience) {
      remarks_.add(
          kProgress, Conclusion::drift(controllers_status()),
          fmt::format("the pause of {} ended at {}, and nothing has gone on", what, format_time(*standing_.pause_end)));
    } else if (!standing_.unknown_step.empty()) {
      remarks_.skip(kProgress,
                    fmt::format("whether a step of the kind {} gets on can't be told", quote(standing_.unknown_step)));
    } else {
      remarks_.add(kProgress, Conclusion::in_force(controllers_status()),
                   standing_.is_idle ? "no release is under way"
                                     : what + (has_a_deadline ? " is within its deadline" : " waits as declared"));
    }
  }

  const Remarks& remarks_;
  const Release& release_;
  const Standing& standing_;
  Wait wait_;
  bool is_overdue_ = false;
};

}  // namespace

void judge_release(const Remarks& remarks, const Release& release) {
  if (release.standing) {
    ReleaseJudge(remarks, release).run();
  } else {
    remarks.add(kCanaryCount, Conclusion::unknown(), release.standing.error().message);
  }
  if (const auto& complaint = release.complaint)
    remarks.add(kProgress, complaint->conclusion, complaint->reason).fix = complaint->fix;
}

}  // namespace inforce::rollout
