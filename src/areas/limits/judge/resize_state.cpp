#include "areas/limits/judge/resize_state.h"

#include <algorithm>

namespace inforce::limits {
namespace {

using Stage = Resize::Stage;

// How long a kubelet may take to notice a new spec.
constexpr std::chrono::seconds kNoticedWithin{60};

// Before 1.33 a resize has no time of its own, so the last write to the spec stands in.
Wait wait_of(const Pod& pod, Time now) {
  if (!pod.resize) return {pod.last_spec_write, kNoticedWithin, now};
  return {pod.resize->since ? pod.resize->since : pod.last_spec_write,
          pod.resize->stage == Stage::kDeferred ? kLongestDeferral : kResizeIsStuckAfter, now};
}

constexpr std::string_view kNoStart = "; since when can't be told, which `kubectl get --show-managed-fields` would add";

// Without the old value, there is nothing to hold the kernel to. `container` is null for the pod's own cgroup.
bool old_value_is_known(const Pod& pod, const Container* container) {
  const auto has_stopped = [](const Container& c) {
    return c.role != Container::Role::kInit && c.state != Container::State::kRunning;
  };
  const bool status_shows_old_values =
      std::ranges::any_of(pod.containers, [](const Container& c) { return c.reported != nullptr; });
  if (pod.reported_pod_level) return true;
  if (container == nullptr)
    return status_shows_old_values && !pod.pod_level && std::ranges::none_of(pod.containers, has_stopped);
  const bool inherits =
      pod.pod_level && (container->resources.cpu_limit.is_zero() || container->resources.memory_limit.is_zero());
  return status_shows_old_values && !inherits;
}

}  // namespace

std::optional<Explanation> excuse_for_mismatch(const Pod& pod, const Container* container, bool holds_old_value,
                                               Time now, const Evidence& evidence) {
  const Conclusion waiting = Conclusion::pending(wait_of(pod, now), evidence);
  if (!pod.resize) {
    if (!holds_old_value || waiting.verdict() != Verdict::kPending) return std::nullopt;
    return Explanation{waiting, "the spec has just changed, and the kubelet has yet to act on it"};
  }
  const Stage stage = pod.resize->stage;
  if (stage != Stage::kInfeasible && waiting.verdict() == Verdict::kDrift) return std::nullopt;
  if (stage == Stage::kProposed || stage == Stage::kInProgress)
    return Explanation{waiting, "the new value has not reached the kernel yet"};
  if (!holds_old_value && old_value_is_known(pod, container)) return std::nullopt;
  return Explanation{stage == Stage::kDeferred ? waiting : Conclusion::warning(evidence),
                     holds_old_value
                         ? "the kernel keeps the value from before the resize"
                         : "this may be the value from before the resize, which the pod's status doesn't give"};
}

std::optional<Explanation> judge_resize(const Pod& pod, bool kernel_disagrees, Time now) {
  if (!pod.resize) return std::nullopt;
  const Evidence evidence{Basis::kReported, "the pod's status"};
  const Wait wait = wait_of(pod, now);
  const Conclusion waiting = Conclusion::pending(wait, evidence);
  const bool is_timed = waiting.deadline().has_value();
  const std::string lasting = is_timed ? " for " + format_age(std::max(now - *wait.since, {})) : "";
  const std::string detail = pod.resize->message.empty() ? "" : ": " + pod.resize->message;
  const Stage stage = pod.resize->stage;
  if (stage == Stage::kInfeasible)
    return Explanation{Conclusion::warning(evidence),
                       "the resize is infeasible on this node, and will not happen" + detail};
  const std::string state = fmt::format("{}{}{}{}{}",
                                        stage == Stage::kDeferred   ? "deferred"
                                        : stage == Stage::kProposed ? "waiting for the kubelet"
                                                                    : "in progress",
                                        lasting, stage == Stage::kDeferred ? ", until the node has room" : "", detail,
                                        is_timed ? "" : kNoStart);
  if (waiting.verdict() != Verdict::kDrift) return Explanation{waiting, "the resize has been " + state};
  if (kernel_disagrees || stage == Stage::kDeferred)
    return Explanation{waiting, "the resize is stuck: it has been " + state};
  return Explanation{Conclusion::warning(evidence),
                     "the resize looks stuck, though no wrong value was seen in the kernel: it has been " + state};
}

}  // namespace inforce::limits
