#include "areas/rollout/plan/failure.h"

#include <algorithm>

namespace inforce::rollout {
namespace {

// A pod shows its last crash for good. Once it is ready again, that soon says nothing of the present.
constexpr std::chrono::seconds kRecentCrash{60};

}  // namespace

std::string why_canaries_fail(const Roles& roles, Count tolerated, Time now) {
  const bool is_pulled = std::ranges::any_of(
      roles.pods, [&](const Pod& pod) { return roles.is_a_canary(pod) && pod.ready_since && !pod.lacks_its_image; });
  const Pod* oldest = nullptr;
  Count failing = 0;
  for (const Pod& pod : roles.pods) {
    const bool has_recovered = pod.ready_since && pod.ended_at && *pod.ended_at + kRecentCrash < now;
    // Where others run that image, it is the registry's limit or the node's, and the kubelet tries again.
    const bool may_pass = pod.lacks_its_image && is_pulled;
    if (pod.is_leaving || !roles.is_a_canary(pod) || pod.failure.empty() || has_recovered || may_pass) continue;
    ++failing;
    if (oldest == nullptr || pod.meta.created < oldest->meta.created) oldest = &pod;
  }
  if (oldest == nullptr || failing <= tolerated) return "";
  const Time since = oldest->ended_at.value_or(oldest->meta.created) - kRecentCrash;
  const bool stable_fails_too = std::ranges::any_of(roles.pods, [&](const Pod& pod) {
    return !pod.is_leaving && roles.is_stable(pod) && !pod.failure.empty() && pod.ended_at.value_or(now) >= since;
  });
  return stable_fails_too ? "" : fmt::format("canary {} {}", oldest->meta.name, oldest->failure);
}

}  // namespace inforce::rollout
