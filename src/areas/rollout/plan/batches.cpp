#include "areas/rollout/plan/batches.h"

#include <map>

namespace inforce::rollout {

std::optional<LabelPod> next_label(const Roles& roles, const RolloutStatus& status) {
  const Position& at = status.position;
  if (roles.is_rolling_back() || at.is_aborted || at.state == StepState::kBefore) return std::nullopt;
  const Pod* unlabelled = nullptr;
  std::map<Count, Count> sizes;  // by batch
  for (const Pod& pod : roles.pods) {
    if (pod.is_leaving || !roles.is_a_canary(pod)) continue;
    if (pod.rollout_id == status.rollout_id && pod.batch > 0) {
      ++sizes[pod.batch];
    } else if (unlabelled == nullptr) {
      unlabelled = &pod;
    }
  }
  if (unlabelled == nullptr) return std::nullopt;
  Count batch = 1;
  for (Count so_far = 0; batch < std::min<Count>(at.step, std::ssize(at.steps)); ++batch) {
    so_far += sizes[batch];
    if (so_far < roles.split_at(at.steps[batch - 1]).canary) break;
  }
  return LabelPod{unlabelled, batch};
}

}  // namespace inforce::rollout
