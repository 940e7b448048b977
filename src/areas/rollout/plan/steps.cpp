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
  Stepper(const Rollout& rollout, const Roles& roles, Time now)
      : rollout_(rollout),
        roles_(roles),
        workload_(roles.workload),
        now_(now),
        result_{rollout.status},
        is_frozen_(!rollout.spec || rollout.spec->is_paused || workload_.hold->saved.is_paused) {}

  Advance run() {
    // Anyone who may write the status could otherwise put off a deadline for ever.
    if (status().since > now_ + kLargestSkew) status().since = now_;
    if (status().unwell_since > now_ + kLargestSkew) status().unwell_since = now_;
    if (at().release != workload_.hold->id || at().revision != workload_.fingerprint)
      at() = {.release = workload_.hold->id, .revision = workload_.fingerprint, .step = 1, .state = StepState::kBefore};
    if (rollout_.spec) follow_steps();
    const bool is_clock_stopped = is_frozen_ || workload_.replicas == 0;
    if (std::exchange(status().is_clock_stopped, is_clock_stopped) && !is_clock_stopped) status().since = now_;

    if (roles_.is_rolling_back()) {
      result_.goal = kAllPods;
      result_.is_over = roles_.is_at(kAllPods);
      say(Reason::kCancelling, "rolling back to the stable version");
    } else if (at().is_aborted) {
      const Count left = roles_.unwanted_at(kNoPods);
      say(Reason::kAborted,
          left == 0 ? "aborted: every pod stays on the stable version until the template changes"
                    : fmt::format("aborted: stable pods have yet to replace {}", count_of(left, "canary pod")));
    } else {
      go_on();
    }
    follow_shortage();
    result_.awaited = awaited_set();
    if (at().state != StepState::kPaused || is_clock_stopped || at().is_aborted) status().unwell_since.reset();
    if (roles_.stable != nullptr)
      status().released = result_.is_over ? workload_.fingerprint : roles_.stable->fingerprint;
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
  }

  bool canaries_are_well() {
    const Count wanted = split_for(result_.goal, workload_.replicas, workload_.strategy).canary;
    const Count may_fail = rollout_.spec ? rollout_.spec->failure_threshold.rounded_up(wanted) : 0;
    return wanted == 0 || roles_.available_canaries() >= std::max<Count>(wanted - may_fail, 1);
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
    const PodSet* stable = roles_.stable;
    if (stable == nullptr || roles_.unwanted_at(result_.goal) == 0) {
      shortage.reset();
      return;
    }
    const bool is_going_back = roles_.is_rolling_back() || result_.goal == kNoPods;
    const Count wanted =
        is_going_back ? workload_.replicas : split_for(result_.goal, workload_.replicas, workload_.strategy).stable;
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
    if (roles_.is_at(result_.goal)) return nullptr;
    if (result_.goal != kNoPods && is_short(roles_.canary)) return roles_.canary;
    return is_short(roles_.stable) ? roles_.stable : nullptr;
  }

  void wait_in_pause(const std::string& step, std::optional<seconds> pause) {
    const bool are_well = canaries_are_well();
    status().unwell_since = are_well ? std::nullopt : std::optional(status().unwell_since.value_or(now_));
    if (pause && has_passed(*pause, status().since) && are_well) at().state = StepState::kReady;
    if (!are_well && has_passed(workload_.deadline, *status().unwell_since)) {
      say(Reason::kDeadlineExceeded, step + " is past its deadline, as its canaries are no longer available");
    } else if (!are_well) {
      say(Reason::kStepPaused, step + " waits for its canaries to be available");
    } else if (!pause) {
      say(Reason::kStepPaused, step + " waits for approval");
    } else if (workload_.replicas == 0) {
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
    const bool is_reached = roles_.is_at(result_.goal) && canaries_are_well();
    if (at().state == StepState::kUpgrade && is_reached) {
      const bool is_the_end = !pause && natural_next() < 0 && result_.goal == kAllPods;
      enter(at().step, is_the_end ? StepState::kCompleted : StepState::kPaused);
    }
    if (at().state == StepState::kPaused) {
      wait_in_pause(step, pause);
      return;
    }
    result_.is_over = at().state == StepState::kCompleted && is_reached;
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
      say(Reason::kInRolling, step + " waits for its pods");
    }
  }

  const Rollout& rollout_;
  const Roles& roles_;
  const Workload& workload_;
  Time now_;
  Advance result_;
  bool is_frozen_;  // the split still follows the size, but no step is taken
};

}  // namespace

Advance advance(const Rollout& rollout, const Roles& roles, Time now) { return Stepper(rollout, roles, now).run(); }

}  // namespace inforce::rollout
