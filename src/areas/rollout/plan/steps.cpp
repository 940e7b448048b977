#include "areas/rollout/plan/steps.h"

#include <algorithm>

#include "areas/rollout/plan/failure.h"
#include "areas/rollout/workloads/driver.h"
#include "base/text.h"

namespace inforce::rollout {
namespace {

using std::chrono::seconds;

// Two leaders' clocks may differ by this much.
constexpr seconds kLargestSkew{60};
// If no stable pod is available, its replacements are unlikely to be, and an abort waits no longer for them.
constexpr seconds kPatienceWithNoStablePod{15};

class Stepper {
 public:
  Stepper(const Rollout& rollout, const Roles& roles, Time now)
      : rollout_(rollout),
        roles_(roles),
        workload_(roles.workload),
        driver_(driver_of(workload_.kind)),
        now_(now),
        result_{rollout.status},
        is_frozen_(!rollout.spec || rollout.spec->is_paused || workload_.hold->saved.is_paused) {}

  Advance run() {
    // Anyone who may write the status could otherwise put off a deadline for ever.
    if (status().since > now_ + kLargestSkew) status().since = now_;
    if (status().unwell_since > now_ + kLargestSkew) status().unwell_since = now_;
    if (roles_.stable != nullptr && !was_over()) status().set_released(roles_.stable->fingerprint);
    if (at().release != workload_.hold->id || at().revision != workload_.fingerprint) begin();
    if (rollout_.spec) follow_style();
    if (rollout_.spec) follow_steps();
    roles_.follow(at());
    const bool is_clock_stopped = is_frozen_ || workload_.replicas == 0;
    if (std::exchange(status().is_clock_stopped, is_clock_stopped) && !is_clock_stopped) status().since = now_;

    if (!roles_.is_rolling_back() && !at().is_aborted) {
      status().put_back.reset();
      status().abort_cause.clear();
      go_on();
      abort_if_it_fails();
      tell_of_excess();
    }
    if (roles_.is_rolling_back()) {
      roll_back();
    } else if (at().is_aborted) {
      stay_aborted();
    }
    if (driver_.excuses_sick_pods) follow_shortage();
    result_.awaited = awaited_set();
    if (at().state != StepState::kPaused || is_clock_stopped || at().is_aborted) status().unwell_since.reset();
    if (roles_.stable != nullptr)
      status().set_released(result_.is_over ? workload_.fingerprint : roles_.stable->fingerprint);
    status().rollout_id = rollout_id();
    status().phase = Phase::kProgressing;
    status().stable_hash = roles_.stable != nullptr ? roles_.stable->hash : "";
    status().canary_hash = roles_.canary != nullptr ? roles_.canary->hash : "";
    status().canaries = roles_.canaries();
    status().available_canaries = roles_.available_canaries();
    return std::move(result_);
  }

 private:
  RolloutStatus& status() { return result_.status; }
  Position& at() { return result_.status.position; }
  Count last_step() { return std::ssize(at().steps); }
  Count natural_next() { return at().step < last_step() ? at().step + 1 : -1; }

  bool was_over() {
    return at().release == workload_.hold->id && at().revision == workload_.fingerprint &&
           status().released == workload_.fingerprint;
  }

  [[nodiscard]] std::string rollout_id() const {
    const auto given = std::ranges::find(workload_.labels, kRolloutIdLabel, &Labels::value_type::first);
    return given != workload_.labels.end() && !given->second.empty() ? given->second : workload_.fingerprint;
  }

  void say(Reason reason, std::string message) {
    status().reason = reason;
    status().message = std::move(message);
  }

  void enter(Count step, StepState state = StepState::kUpgrade) {
    at().step = step;
    at().state = state;
    at().next_step = natural_next();
    status().since = now_;
    status().most_available = 0;
    status().unwell_since.reset();
    roles_.follow(at());
    if (state != StepState::kPaused) forget_the_step();
  }

  // What was proved of one step says nothing of the next.
  void forget_the_step() {
    if (status().traffic) status().traffic->is_in_force = false;
    status().analysis.reset();
  }

  // The traffic's planner leaves its word in the status.
  bool traffic_is_in_force() {
    return status().traffic ? status().traffic->is_in_force : !rollout_.spec || !rollout_.spec->routing;
  }

  bool has_an_analysis() { return status().analysis || !rollout_.spec->settings.analysis.value_or("").empty(); }

  [[nodiscard]] bool was_restored() const { return workload_.hold->restored == workload_.fingerprint; }

  void begin() {
    at() = {.release = workload_.hold->id,
            .revision = workload_.fingerprint,
            .step = 1,
            .state = StepState::kBefore,
            .is_a_return = is_among(workload_.fingerprint, status().history)};
    forget_the_step();
    std::optional<PutBack>& put_back = status().put_back;
    if (roles_.is_rolling_back() && was_restored() && !put_back) status().undone_at = now_;
    if (!put_back || was_restored()) return;
    // Only `retry` lifts an abort of that template, and whoever applies the stable one has answered it.
    at().is_aborted = put_back->was_reapplied = put_back->revision == workload_.fingerprint;
    if (!at().is_aborted) put_back.reset();
  }

  void follow_style() {
    if (at().state == StepState::kBefore) at().is_extra = rollout_.spec->is_extra;
    at().patched_hash = at().is_extra ? rollout_.spec->patch.hash_for(workload_.fingerprint) : "";
  }

  bool skips_the_steps() {
    const Count place = std::ranges::find(status().history, workload_.fingerprint) - status().history.begin();
    if (was_restored()) return at().is_a_return || is_among(workload_.fingerprint, status().left);
    return at().is_a_return && place < rollout_.spec->settings.rollback_window.value_or(0);
  }

  std::string aborted() { return status().abort_cause.empty() ? "aborted" : "aborted, as " + status().abort_cause; }

  void roll_back() {
    result_.goal = kAllPods;
    result_.is_over = driver_.has_reached(roles_, kAllPods) && traffic_is_in_force();
    if (!status().put_back) status().abort_cause.clear();
    say(Reason::kCancelling, status().put_back
                                 ? aborted() + ": the stable template was put back, and its pods are returning"
                                 : "rolling back to the stable version");
  }

  void stay_aborted() {
    result_.goal = kNoPods;
    if (!driver_.makes_stable_pods && roles_.stable != nullptr) {
      const bool was_reapplied = status().put_back && status().put_back->was_reapplied;
      status().put_back = {workload_.fingerprint, roles_.stable->fingerprint, was_reapplied};
      // To put it back for no pod's sake would only fight whatever applies it.
      result_.puts_back = !was_reapplied || roles_.canaries() > 0;
      say(Reason::kAborted,
          aborted() + (result_.puts_back
                           ? ": putting the stable template back"
                           : ": the template was applied again, and goes to no pod unless the release is retried"));
    } else if (const Count left = roles_.unwanted_at(kNoPods); left > 0) {
      say(Reason::kAborted,
          fmt::format("{}: stable pods have yet to replace {}", aborted(), count_of(left, "canary pod")));
    } else {
      say(Reason::kAborted, aborted() + ": every pod stays on the stable version until the template changes");
    }
  }

  // The version that a return would be aborted to is the one that someone is fleeing from.
  void abort_if_it_fails() {
    if (is_frozen_ || !rollout_.spec->settings.aborts_on_failure.value_or(false) || at().is_a_return ||
        result_.is_over || roles_.stable == nullptr)
      return;
    // With no stable pod to compare with, an outage would look the same, unless the canaries never ran at all.
    const bool can_compare =
        roles_.stable->replicas > 0 || (status().most_available == 0 && at().state != StepState::kPaused);
    if (can_compare) status().abort_cause = why_canaries_fail(roles_, wanted_canaries() - fewest_canaries(), now_);
    if (status().abort_cause.empty() && status().reason == Reason::kAnalysisFailed)
      status().abort_cause = "its analysis failed: " + status().analysis->message;
    if (status().abort_cause.empty() && status().reason == Reason::kDeadlineExceeded)
      status().abort_cause =
          fmt::format("step {} was past its deadline of {} s", at().step, workload_.deadline.count());
    at().is_aborted = !status().abort_cause.empty();
  }

  void tell_of_excess() {
    if (driver_.makes_stable_pods || result_.goal == kAllPods) return;
    if (const Count excess = roles_.unwanted_at(result_.goal); excess > 0)
      status().message += fmt::format("; {} in excess, as a {} can't make stable ones", count_of(excess, "pod"),
                                      name_of(workload_.kind));
  }

  [[nodiscard]] std::string why_frozen() const {
    if (!rollout_.spec) return "held, since the Rollout is invalid: " + rollout_.spec.error().message;
    if (rollout_.spec->is_paused) return "held by spec.strategy.paused";
    if (workload_.kind == Kind::kDeployment)
      return "held, since the Deployment was paused; `kubectl rollout resume` lets it go on";
    return fmt::format("held, since the {}'s own updateStrategy {}; a plain RollingUpdate lets it go on",
                       name_of(workload_.kind), workload_.hold->saved.is_on_delete ? "is OnDelete" : "has a partition");
  }

  // An edit of the other steps must never carry the release further than it had come.
  Count place_among(const std::vector<IntOrPercent>& steps, IntOrPercent current) {
    const auto index = static_cast<std::size_t>(at().step - 1);
    if (index < steps.size() && steps[index] == current) return at().step;
    if (const auto same = std::ranges::find(steps, current); same != steps.end()) return same - steps.begin() + 1;
    if (steps.size() == at().steps.size()) return at().step;
    const Count size = std::max<Count>(workload_.replicas, 1);
    const auto larger = std::ranges::find_if(
        steps, [&](IntOrPercent step) { return step == kAllPods || step.rounded_up(size) > current.rounded_up(size); });
    return std::max<Count>(larger - steps.begin(), 1);
  }

  void follow_steps() {
    std::vector<IntOrPercent> steps;
    std::ranges::transform(rollout_.spec->steps, std::back_inserter(steps), &Step::replicas);
    const bool has_begun = at().state != StepState::kBefore;
    if (!has_begun || at().step < 1 || at().step > last_step()) {
      at().steps = std::move(steps);
      if (has_begun) enter(1, StepState::kBefore);
    } else if (steps != at().steps) {
      const IntOrPercent current = at().steps[at().step - 1];
      at().step = place_among(steps, current);
      at().steps = std::move(steps);
      if (at().steps[at().step - 1] != current && at().state != StepState::kCompleted) enter(at().step);
    } else if (at().next_step != natural_next() && at().next_step >= 1 && at().next_step <= last_step()) {
      if (is_frozen_) return;
      enter(at().next_step);
    }
    at().next_step = natural_next();
    if (has_a_new_share()) enter(at().step);
  }

  // The step's traffic was edited after it was proved.
  bool has_a_new_share() {
    const bool is_in_a_step = at().state == StepState::kUpgrade || at().state == StepState::kPaused;
    if (!is_in_a_step || at().is_aborted || !status().traffic || !status().traffic->is_in_force) return false;
    return status().traffic->share != share_digest_of(rollout_, at());
  }

  [[nodiscard]] Count wanted_canaries() const { return roles_.split_at(result_.goal).canary; }

  // That must be available.
  [[nodiscard]] Count fewest_canaries() const {
    const Count wanted = wanted_canaries();
    return fewest_available(wanted, rollout_.spec ? rollout_.spec->failure_threshold.rounded_up(wanted) : 0);
  }

  [[nodiscard]] bool canaries_are_well() const { return roles_.available_canaries() >= fewest_canaries(); }

  // Times are whole seconds, so only the second after is sure to be late enough.
  bool has_passed(seconds length, Time since) { return !status().is_clock_stopped && is_over(length, since); }

  bool is_over(seconds length, Time since) {
    const Time end = since + length + seconds(length.count() > 0 ? 1 : 0);
    if (now_ < end) result_.wake_by(end);
    return now_ >= end;
  }

  void follow_shortage() {
    std::optional<Shortage>& shortage = status().shortage;
    const PodSet* stable = roles_.stable;
    if (stable == nullptr || roles_.unwanted_at(result_.goal) == 0) {
      shortage.reset();
      return;
    }
    const bool is_going_back = roles_.is_rolling_back() || result_.goal == kNoPods;
    const Count wanted = is_going_back ? workload_.replicas : roles_.split_at(result_.goal).stable;
    const Count unavailable = std::max<Count>(std::min(stable->replicas, wanted) - stable->available, 0);
    // After a scale-down, the unavailable ones are more likely still starting from the scale-up before it.
    if (!shortage) shortage = {stable->replicas > wanted ? 0 : unavailable, stable->available, now_};
    if (stable->available > shortage->available || shortage->since > now_ + kLargestSkew) shortage->since = now_;
    const Count fallen = std::min(shortage->available, stable->replicas) - stable->available;
    shortage->excused = std::clamp<Count>(shortage->excused + std::max<Count>(fallen, 0), 0, unavailable);
    shortage->available = stable->available;
    const bool is_hopeless = is_going_back && stable->available == 0 && shortage->excused > 0;
    if (is_over(is_hopeless ? std::min(kPatienceWithNoStablePod, workload_.deadline) : workload_.deadline,
                shortage->since))
      shortage->excused = unavailable;
  }

  const PodSet* awaited_set() {
    const auto is_short = [](const PodSet* set) { return set != nullptr && set->available < set->replicas; };
    if (result_.goal != kNoPods && is_short(roles_.canary) && !canaries_are_well()) return roles_.canary;
    if (driver_.has_reached(roles_, result_.goal)) return nullptr;
    if (result_.goal != kNoPods && is_short(roles_.canary)) return roles_.canary;
    return is_short(roles_.stable) ? roles_.stable : nullptr;
  }

  // No deadline applies but its own, since a lack of data must never abort a release.
  void wait_for_the_analysis(const std::string& step, Reason usual) {
    const auto& analysis = status().analysis;
    if (!analysis) return say(usual, step + " begins its analysis");
    if (analysis->verdict == Outlook::kFail)
      return say(Reason::kAnalysisFailed, fmt::format("{} has failed its analysis: {}", step, analysis->message));
    const bool lacks_the_split = analysis->awaits_the_split() && analysis->trouble.empty();
    const std::string& why = lacks_the_split ? analysis->split->message : analysis->message;
    if (analysis->is_overdue)
      return say(Reason::kAnalysisOverdue,
                 fmt::format("{} is held, as its analysis has no verdict in time: {}", step, why));
    say(usual,
        fmt::format("{} waits for its {}: {}", step, lacks_the_split ? "traffic to be observed" : "analysis", why));
  }

  void wait_in_pause(const std::string& step, std::optional<seconds> pause) {
    const bool are_well = canaries_are_well();
    status().unwell_since = are_well ? std::nullopt : std::optional(status().unwell_since.value_or(now_));
    const auto& analysis = status().analysis;
    const bool is_cleared = !has_an_analysis() || (analysis && analysis->lets_it_go_on());
    if (pause && has_passed(*pause, status().since) && are_well && is_cleared && traffic_is_in_force())
      at().state = StepState::kReady;
    if ((are_well && !is_cleared) || (analysis && analysis->verdict == Outlook::kFail)) {
      wait_for_the_analysis(step, Reason::kStepPaused);
    } else if (!are_well && has_passed(workload_.deadline, *status().unwell_since)) {
      say(Reason::kDeadlineExceeded, step + " is past its deadline, as its canaries are no longer available");
    } else if (!are_well) {
      say(Reason::kStepPaused, step + " waits for its canaries to be available");
    } else if (!pause) {
      say(Reason::kStepPaused, step + " waits for approval");
    } else if (workload_.replicas == 0) {
      say(Reason::kStepPaused,
          fmt::format("{} waits for the {} to have pods, or for approval", step, name_of(workload_.kind)));
    } else {
      say(Reason::kStepPaused, fmt::format("{} pauses for {} s", step, pause->count()));
    }
  }

  void take_up_the_next_step() {
    if (!is_frozen_ && at().state == StepState::kBefore)
      skips_the_steps() ? enter(last_step(), StepState::kCompleted) : enter(1);
    if (!is_frozen_ && at().state == StepState::kReady)
      natural_next() > 0 ? enter(at().step + 1) : enter(at().step, StepState::kCompleted);
    const bool is_in_a_step = at().state != StepState::kBefore && at().step >= 1 && at().step <= last_step();
    if (is_in_a_step)
      result_.goal = at().state == StepState::kCompleted
                         ? kAllPods
                         : goal_of(at().steps[at().step - 1], workload_.replicas, at().is_extra);
  }

  void go_on() {
    take_up_the_next_step();
    if (is_frozen_) return say(Reason::kPaused, why_frozen());

    const std::string step =
        fmt::format("step {} of {} ({})", at().step, last_step(), at().steps[at().step - 1].text());
    const auto pause = rollout_.spec->steps[at().step - 1].pause;
    const bool has_its_pods = driver_.has_reached(roles_, result_.goal) && canaries_are_well();
    const bool is_reached = has_its_pods && traffic_is_in_force();
    const auto& analysis = status().analysis;
    const bool was_reached = is_reached || analysis;
    if (at().state == StepState::kUpgrade && is_reached && rollout_.spec->ends_with(at().step)) {
      enter(at().step, StepState::kCompleted);
    } else if (at().state == StepState::kUpgrade && was_reached) {
      result_.is_at_its_step = true;
      if (has_an_analysis() && (!analysis || analysis->awaits_the_split()))
        return wait_for_the_analysis(step, Reason::kInRolling);
      enter(at().step, StepState::kPaused);
    }
    if (at().state == StepState::kPaused) {
      result_.is_at_its_step = true;
      wait_in_pause(step, pause);
      return;
    }
    // Entering a step has made the traffic's proof void, so that is asked again.
    result_.is_over =
        at().state == StepState::kCompleted && result_.goal == kAllPods && has_its_pods && traffic_is_in_force();
    wait_for_progress(step, has_its_pods, is_reached);
  }

  void wait_for_progress(const std::string& step, bool has_its_pods, bool is_reached) {
    if (driver_.restores_stable_pods_first && roles_.stable != nullptr && roles_.unwanted_at(result_.goal) > 0)
      status().since = std::max(status().since, std::min(roles_.stable->changed.value_or(Time()), now_));
    if (roles_.available_canaries() > status().most_available) {
      status().most_available = roles_.available_canaries();
      status().since = now_;
    }
    if (!is_reached && has_passed(workload_.deadline, status().since)) {
      say(Reason::kDeadlineExceeded,
          fmt::format("{} has made no progress for {} s; the split is held", step, workload_.deadline.count()));
    } else if (at().state == StepState::kCompleted) {
      say(Reason::kFinalising, "moving the last pods to the new version");
    } else {
      say(Reason::kInRolling,
          step + (has_its_pods || (canaries_are_well() && status().traffic) ? " waits for its traffic"
                                                                            : " waits for its pods"));
    }
  }

  const Rollout& rollout_;
  Roles roles_;
  const Workload& workload_;
  Driver driver_;
  Time now_;
  Advance result_;
  bool is_frozen_;  // the split still follows the size, but no step is taken
};

}  // namespace

std::string share_digest_of(const Rollout& rollout, const Position& position) {
  if (!rollout.spec) return rollout.status.traffic.value_or(TrafficStatus{}).share;
  if (position.step < 1 || position.step > std::ssize(rollout.spec->steps)) return "";
  const auto& share = rollout.spec->steps[position.step - 1].share;
  return share ? share->digest() : "";
}

Advance advance(const Rollout& rollout, const Roles& roles, Time now) { return Stepper(rollout, roles, now).run(); }

}  // namespace inforce::rollout
