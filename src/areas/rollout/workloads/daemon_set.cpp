// Under OnDelete a DaemonSet replaces no pod by itself, and makes each that is missing from its template. So a canary
// is made by deleting a pod, and none can be taken back.
#include <algorithm>

#include "areas/rollout/workloads/driver.h"

namespace inforce::rollout {
namespace {

bool has_enough(const Roles& roles, IntOrPercent goal) {
  return roles.workload.is_observed() && roles.canaries() >= roles.split_at(goal).canary &&
         (goal != kAllPods || roles.canaries() == roles.total());
}

std::optional<Action> replace_a_pod(const Roles& roles, IntOrPercent goal, Count /*excused*/) {
  const Workload& workload = roles.workload;
  if (!workload.is_observed() || roles.canary == nullptr) return std::nullopt;
  const Count places = std::max(workload.replicas + workload.misscheduled, roles.total());
  const Count coming = places - roles.total() - std::ranges::count(roles.pods, true, &Pod::is_stuck);
  if (goal != kAllPods && roles.canaries() + std::max<Count>(coming, 0) >= roles.split_at(goal).canary)
    return std::nullopt;
  const Count lacking = places - std::ranges::count(roles.pods, true, &Pod::is_available);
  const Count may_lack = unavailable_of(workload.strategy, workload.replicas);
  // A canary on a sick node would prove nothing. Otherwise a pod that is down anyway goes first, as it does in the
  // built-in controller's own update.
  const bool wants_a_well_one = lacking < may_lack && goal != kAllPods;
  const auto rank = [&](const Pod& pod) {
    return std::tuple(pod.is_leaving || roles.is_a_canary(pod), wants_a_well_one && roles.is_stable(pod),
                      pod.is_available != wants_a_well_one, roles.is_stable(pod), std::string_view(pod.meta.name));
  };
  const auto pod = std::ranges::min_element(roles.pods, {}, rank);
  if (pod == roles.pods.end() || pod->is_leaving || roles.is_a_canary(*pod)) return std::nullopt;
  // In a rollback, what was down anyway keeps no bad pod alive. A replacement is younger than the pods that are left.
  const Count excused = !roles.is_rolling_back() ? 0 : std::ranges::count_if(roles.pods, [&](const Pod& other) {
    return other.is_stuck || (!other.is_available && !other.is_leaving && other.meta.created < pod->meta.created);
  });
  if (pod->is_available && lacking - excused >= may_lack) return std::nullopt;
  return DeletePod{&*pod};
}

}  // namespace

Driver daemon_set_driver() {
  return {.secure = [](const Roles& /*roles*/, IntOrPercent /*goal*/) { return std::optional<Action>(); },
          .move = &replace_a_pod,
          .has_reached = &has_enough,
          .makes_stable_pods = false,
          .caveat =
              "in a release a DaemonSet does not surge, and makes every new pod, as on a new node, from the new "
              "template; an abort puts the stable template back"};
}

}  // namespace inforce::rollout
