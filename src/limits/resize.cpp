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

// Without the old value, there is nothing to hold the kernel to. `container` is null for the pod's own cgroup.
bool old_value_is_known(const Pod& pod, const Container* container) {
  const auto has_stopped = [](const Container& c) {
    return c.role != Container::Role::kInit && c.state != Container::State::kRunning;
  };
  const bool status_shows_old_values =
      std::ranges::any_of(pod.containers, [](const Container& c) { return c.reported != nullptr; });
  if (container == nullptr)
    return status_shows_old_values && !pod.pod_level && std::ranges::none_of(pod.containers, has_stopped);
  const bool inherits =
      pod.pod_level && (container->resources.cpu_limit.is_zero() || container->resources.memory_limit.is_zero());
  return status_shows_old_values && !inherits;
}

}  // namespace

std::optional<Explanation> excuse_for_mismatch(const Pod& pod, const Container* container, bool holds_old_value,
                                               Time now) {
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
  if (!holds_old_value && old_value_is_known(pod, container)) return std::nullopt;
  return Explanation{stage == Stage::kDeferred ? Verdict::kPending : Verdict::kWarning,
                     holds_old_value
                         ? "the kernel keeps the value from before the resize"
                         : "this may be the value from before the resize, which the pod's status doesn't give"};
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

std::optional<Time> end_of_excuse(const Pod& pod, Time now) {
  const auto age = age_of_resize(pod, now);
  const std::chrono::seconds patience = pod.resize ? kResizeIsStuckAfter : kNoticedWithin;
  if (!age || *age > patience) return std::nullopt;
  return now + patience - *age + std::chrono::seconds(1);
}

}  // namespace inforce::limits
