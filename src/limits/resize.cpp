#include "limits/resize.h"

#include <algorithm>

namespace inforce::limits {
namespace {

using Stage = Resize::Stage;

// How long a kubelet may take to notice a new spec.
constexpr std::chrono::seconds kNoticedWithin{60};

// Before 1.33 a resize has no time of its own, so the last write to the spec stands in.
std::optional<std::chrono::seconds> age_of_resize(const Pod& pod, Time now) {
  const auto since = pod.resize && pod.resize->since ? pod.resize->since : pod.last_spec_write;
  if (!since) return std::nullopt;
  return std::max(now - *since, std::chrono::seconds(0));
}

bool is_stuck(const Pod& pod, Time now) { return age_of_resize(pod, now) > kResizeIsStuckAfter; }

// Without the old values of every container, there is nothing to hold the kernel to.
bool old_values_are_known(const Pod& pod) {
  const auto has_stopped = [](const Container& c) {
    return c.role != Container::Role::kInit && c.state != Container::State::kRunning;
  };
  const auto has_other_values = [](const Container& c) { return c.reported != nullptr; };
  return !pod.pod_level && std::ranges::none_of(pod.containers, has_stopped) &&
         std::ranges::any_of(pod.containers, has_other_values);
}

}  // namespace

std::optional<Explanation> excuse_for_mismatch(const Pod& pod, bool holds_old_value, Time now) {
  if (!pod.resize) {
    const auto age = age_of_resize(pod, now);
    if (!holds_old_value || !age || *age > kNoticedWithin) return std::nullopt;
    return Explanation{Verdict::kPending, "the spec has just changed, and the kubelet has yet to act on it"};
  }
  const Stage stage = pod.resize->stage;
  if (stage == Stage::kProposed || stage == Stage::kInProgress) {
    if (is_stuck(pod, now)) return std::nullopt;
    return Explanation{Verdict::kPending, "the new value has not reached the kernel yet"};
  }
  if (!holds_old_value && old_values_are_known(pod)) return std::nullopt;
  return Explanation{stage == Stage::kDeferred ? Verdict::kPending : Verdict::kWarning,
                     "the kernel keeps the value from before the resize"};
}

std::optional<Explanation> judge_resize(const Pod& pod, bool kernel_disagrees, Time now) {
  if (!pod.resize) return std::nullopt;
  const auto age = age_of_resize(pod, now);
  const std::string lasting = age ? " for " + format_age(*age) : "";
  const std::string detail = pod.resize->message.empty() ? "" : ": " + pod.resize->message;
  const Stage stage = pod.resize->stage;
  if (stage == Stage::kInfeasible) {
    return Explanation{Verdict::kWarning, "the resize is infeasible on this node, and will not happen" + detail};
  }
  if (stage == Stage::kDeferred) {
    return Explanation{Verdict::kPending,
                       fmt::format("the resize has been deferred{}, until the node has room{}", lasting, detail)};
  }
  const std::string state =
      fmt::format("{}{}", stage == Stage::kProposed ? "waiting for the kubelet" : "in progress", lasting);
  if (!is_stuck(pod, now))
    return Explanation{Verdict::kPending, fmt::format("the resize has been {}{}", state, detail)};
  if (kernel_disagrees)
    return Explanation{Verdict::kDrift, fmt::format("the resize is stuck: it has been {}{}", state, detail)};
  return Explanation{
      Verdict::kWarning,
      fmt::format("the resize looks stuck, though no wrong value was seen in the kernel: it has been {}{}", state,
                  detail)};
}

}  // namespace inforce::limits
