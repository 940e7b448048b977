#include "areas/rollout/plan/steps.h"

#include <algorithm>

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
  Stepper(const Rollout& rollout, const Workload& workload, Time now)
      : rollout_(rollout),
        workload_(workload),
        deployment_(workload.deployment),
        now_(now),
        result_{rollout.status},
        is_frozen_(!rollout.spec || rollout.spec->is_paused || deployment_.hold->saved.is_paused) {}

  Advance run() {
    // Anyone who may write the status could otherwise put off a deadline for ever.
    if (status().since > now_ + kLargestSkew) status().since = now_;
    if (status().unwell_since > now_ + kLargestSkew) status().unwell_since = now_;
    if (at().release != deployment_.hold->id || at().revision != deployment_.fingerprint)
      at() = {
          .release = deployment_.hold->id, .revision = deployment_.fingerprint, .step = 1, .state = StepState::kBefore};
    if (rollout_.spec) follow_steps();
    const bool is_clock_stopped = is_frozen_ || deployment_.replicas == 0;
    if (std::exchange(status().is_clock_stopped, is_clock_stopped) && !is_clock_stopped) status().since = now_;

    if (workload_.is_rolling_back()) {
      result_.goal = kAllPods;
      result_.is_over = workload_.is_at(kAllPods);
      say(Reason::kCancelling, "rolling back to the stable version");
    } else if (at().is_aborted) {
      const Count left = workload_.unwanted_at(kNoPods);
      say(Reason::kAborted,
          left == 0 ? "aborted: every pod stays on the stable version until the template changes"
                    : fmt::format("aborted: stable pods have yet to replace {}", count_of(left, "canary pod")));
    } else {
      go_on();
    }
    follow_shortage();
    result_.awaited = awaited_set();
    if (at().state != StepState::kPaused || is_clock_stopped || at().is_aborted) status().unwell_since.reset();
    if (workload_.stable != nullptr)
      status().released = result_.is_over ? deployment_.fingerprint : workload_.stable->fingerprint;
    status().phase = Phase::kProgressing;
    status().stable_hash = workload_.stable != nullptr ? workload_.stable->hash : "";
    status().canary_hash = workload_.canary != nullptr ? workload_.canary->hash : "";
    status().canaries = workload_.canaries();
    status().available_canaries = workload_.available_canaries();
    return std::move(result_);
  }

 private:
  RolloutStatus& status() { return result_.status; }
  Position& at() { return result_.status.position; }
  Count last_step() { return std::ssize(at().steps); }
  Count natural_next() { return at().step < last_step() ? at().step + 1 : -1; }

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
  }

  // An edit of the other steps must never carry the release further than it had come.
  Count place_among(const std::vector<IntOrPercent>& steps, IntOrPercent current) {
    const auto index = static_cast<std::size_t>(at().step - 1);
    if (index < steps.size() && steps[index] == current) return at().step;
    if (const auto same = std::ranges::find(steps, current); same != steps.end()) return same - steps.begin() + 1;
    if (steps.size() == at().steps.size()) return at().step;
    const Count size = std::max<Count>(deployment_.replicas, 1);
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
  }

  bool canaries_are_well() {
    const Count wanted = split_for(result_.goal, deployment_.replicas, deployment_.strategy).canary;
    const Count may_fail = rollout_.spec ? rollout_.spec->failure_threshold.rounded_up(wanted) : 0;
    return wanted == 0 || workload_.available_canaries() >= std::max<Count>(wanted - may_fail, 1);
  }

  // Times are whole seconds, so only the second after is sure to be late enough.
  bool has_passed(seconds length, Time since) { return !status().is_clock_stopped && is_over(length, since); }

  bool is_over(seconds length, Time since) {
    const Time end = since + length + seconds(length.count() > 0 ? 1 : 0);
    if (now_ < end) result_.wake_at = std::min(end, result_.wake_at.value_or(end));
    return now_ >= end;
  }

  void follow_shortage() {
    std::optional<Shortage>& shortage = status().shortage;
    const ReplicaSet* stable = workload_.stable;
    if (stable == nullptr || workload_.unwanted_at(result_.goal) == 0) {
      shortage.reset();
      return;
    }
    const bool is_going_back = workload_.is_rolling_back() || result_.goal == kNoPods;
    const Count wanted = is_going_back ? deployment_.replicas
                                       : split_for(result_.goal, deployment_.replicas, deployment_.strategy).stable;
    const Count unavailable = std::max<Count>(std::min(stable->replicas, wanted) - stable->available, 0);
    // After a scale-down, the unavailable ones are more likely still starting from the scale-up before it.
    if (!shortage) shortage = {stable->replicas > wanted ? 0 : unavailable, stable->available, now_};
    if (stable->available > shortage->available || shortage->since > now_ + kLargestSkew) shortage->since = now_;
    const Count fallen = std::min(shortage->available, stable->replicas) - stable->available;
    shortage->excused = std::clamp<Count>(shortage->excused + std::max<Count>(fallen, 0), 0, unavailable);
    shortage->available = stable->available;
    const bool is_hopeless = is_going_back && stable->available == 0 && shortage->excused > 0;
    if (is_over(is_hopeless ? std::min(kPatienceWithNoStablePod, deployment_.deadline) : deployment_.deadline,
                shortage->since))
      shortage->excused = unavailable;
  }

  const ReplicaSet* awaited_set() {
    const auto is_short = [](const ReplicaSet* set) { return set != nullptr && set->available < set->replicas; };
    if (result_.goal != kNoPods && is_short(workload_.canary) && !canaries_are_well()) return workload_.canary;
    if (workload_.is_at(result_.goal)) return nullptr;
    if (result_.goal != kNoPods && is_short(workload_.canary)) return workload_.canary;
    return is_short(workload_.stable) ? workload_.stable : nullptr;
  }

  void wait_in_pause(const std::string& step, std::optional<seconds> pause) {
    const bool are_well = canaries_are_well();
    status().unwell_since = are_well ? std::nullopt : std::optional(status().unwell_since.value_or(now_));
    if (pause && has_passed(*pause, status().since) && are_well) at().state = StepState::kReady;
    if (!are_well && has_passed(deployment_.deadline, *status().unwell_since)) {
      say(Reason::kDeadlineExceeded, step + " is past its deadline, as its canaries are no longer available");
    } else if (!are_well) {
      say(Reason::kStepPaused, step + " waits for its canaries to be available");
    } else if (!pause) {
      say(Reason::kStepPaused, step + " waits for approval");
    } else if (deployment_.replicas == 0) {
      say(Reason::kStepPaused, step + " waits for the Deployment to have pods, or for approval");
    } else {
      say(Reason::kStepPaused, fmt::format("{} pauses for {} s", step, pause->count()));
    }
  }

  void go_on() {
    if (!is_frozen_ && at().state == StepState::kBefore) enter(1);
    if (!is_frozen_ && at().state == StepState::kReady)
      natural_next() > 0 ? enter(at().step + 1) : enter(at().step, StepState::kCompleted);
    const bool is_in_a_step = at().state != StepState::kBefore && at().step >= 1 && at().step <= last_step();
    result_.goal = !is_in_a_step ? kNoPods : at().state == StepState::kCompleted ? kAllPods : at().steps[at().step - 1];
    if (is_frozen_) {
      say(Reason::kPaused, !rollout_.spec ? "held, since the Rollout is invalid: " + rollout_.spec.error().message
                           : rollout_.spec->is_paused
                               ? "held by spec.strategy.paused"
                               : "held, since the Deployment was paused; `kubectl rollout resume` lets it go on");
      return;
    }

    const std::string step =
        fmt::format("step {} of {} ({})", at().step, last_step(), at().steps[at().step - 1].text());
    const auto pause = rollout_.spec->steps[at().step - 1].pause;
    const bool is_reached = workload_.is_at(result_.goal) && canaries_are_well();
    if (at().state == StepState::kUpgrade && is_reached) {
      const bool is_the_end = !pause && natural_next() < 0 && result_.goal == kAllPods;
      enter(at().step, is_the_end ? StepState::kCompleted : StepState::kPaused);
    }
    if (at().state == StepState::kPaused) {
      wait_in_pause(step, pause);
      return;
    }
    result_.is_over = at().state == StepState::kCompleted && is_reached;
    if (workload_.available_canaries() > status().most_available) {
      status().most_available = workload_.available_canaries();
      status().since = now_;
    }
    if (!is_reached && has_passed(deployment_.deadline, status().since)) {
      say(Reason::kDeadlineExceeded,
          fmt::format("{} has made no progress for {} s; the split is held", step, deployment_.deadline.count()));
    } else if (at().state == StepState::kCompleted) {
      say(Reason::kFinalising, "moving the last pods to the new version");
    } else {
      say(Reason::kInRolling, step + " waits for its pods");
    }
  }

  const Rollout& rollout_;
  const Workload& workload_;
  const Deployment& deployment_;
  Time now_;
  Advance result_;
  bool is_frozen_;  // the split still follows the size, but no step is taken
};

}  // namespace

Advance advance(const Rollout& rollout, const Workload& workload, Time now) {
  return Stepper(rollout, workload, now).run();
}

}  // namespace inforce::rollout
