#include "areas/rollout/workloads/built_in.h"

#include <algorithm>

namespace inforce::rollout {

void run_built_in_controller(const Workload& workload, std::vector<PodSet>& sets) {
  if (sets.empty()) return;
  const auto scale = [&](PodSet& set, Count replicas) {
    if (set.replicas == replicas || (set.is_fenced && replicas > set.replicas)) return;
    set.replicas = replicas;
    set.available = std::min(set.available, replicas);
    set.desired_replicas = workload.replicas;
  };
  const auto is_active = [](const PodSet& set) { return set.replicas > 0; };
  const auto current = std::ranges::find(sets, workload.fingerprint, &PodSet::fingerprint);
  if (std::ranges::count_if(sets, is_active) == 1) scale(*std::ranges::find_if(sets, is_active), workload.replicas);
  if (std::ranges::none_of(sets, is_active)) scale(current != sets.end() ? *current : sets.back(), workload.replicas);
  const bool looks_finished = current != sets.end() && current->replicas == workload.replicas &&
                              current->available == workload.replicas && current->desired_replicas == workload.replicas;
  for (PodSet& set : sets) {
    if (looks_finished && &set != &*current) scale(set, 0);
  }
}

void apply(const Move& move, const Workload& workload, Time now, std::vector<PodSet>& sets,
           const std::string& patched_hash) {
  if (move.set == nullptr) {
    const std::string& version = move.patches ? patched_hash : workload.fingerprint;
    sets.push_back({.meta = {.name = workload.meta.name + "-" + version, .created = now},
                    .fingerprint = version,
                    .hash = version,
                    .replicas = move.replicas,
                    .is_fenced = move.fences,
                    .is_patched = move.patches});
    return;
  }
  const auto set = sets.begin() + (move.set - sets.data());
  set->replicas = move.replicas;
  set->available = std::min(set->available, move.replicas);
  set->desired_replicas.reset();
  if (move.deletes) sets.erase(set);
}

}  // namespace inforce::rollout
