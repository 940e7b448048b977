#include "areas/rollout/controller/nudges.h"

namespace inforce::rollout {
namespace {

// It usually takes milliseconds.
constexpr std::chrono::seconds kTimeToObserve{3};
constexpr std::chrono::seconds kPauseBetweenNudges{30};

}  // namespace

std::optional<Time> Nudges::due_at(const std::string& key, const std::optional<Workload>& workload, Time now) {
  if (!workload || workload->kind != Kind::kStatefulSet || !workload->hold || workload->is_observed()) {
    waits_.erase(key);
    return std::nullopt;
  }
  Wait& wait = waits_[key];
  if (wait.generation != workload->meta.generation) wait = {workload->meta.generation, now + kTimeToObserve};
  return wait.due_at;
}

void Nudges::mark_tried(const std::string& key, Time now) { waits_.at(key).due_at = now + kPauseBetweenNudges; }

}  // namespace inforce::rollout
