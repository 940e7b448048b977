#include "areas/rollout/plan/built_in.h"

#include <algorithm>

namespace inforce::rollout {

void run_built_in_controller(const Deployment& deployment, std::vector<ReplicaSet>& sets) {
  if (sets.empty()) return;
  const auto scale = [&](ReplicaSet& set, Count replicas) {
    if (set.replicas == replicas || (set.is_fenced && replicas > set.replicas)) return;
    set.replicas = replicas;
    set.available = std::min(set.available, replicas);
    set.desired_replicas = deployment.replicas;
  };
  const auto is_active = [](const ReplicaSet& set) { return set.replicas > 0; };
  const auto current = std::ranges::find(sets, deployment.fingerprint, &ReplicaSet::fingerprint);
  if (std::ranges::count_if(sets, is_active) == 1) scale(*std::ranges::find_if(sets, is_active), deployment.replicas);
  if (std::ranges::none_of(sets, is_active)) scale(current != sets.end() ? *current : sets.back(), deployment.replicas);
  const bool looks_finished = current != sets.end() && current->replicas == deployment.replicas &&
                              current->available == deployment.replicas &&
                              current->desired_replicas == deployment.replicas;
  for (ReplicaSet& set : sets) {
    if (looks_finished && &set != &*current) scale(set, 0);
  }
}

void apply(const Move& move, const Deployment& deployment, Time now, std::vector<ReplicaSet>& sets) {
  if (move.set == nullptr) {
    sets.push_back({.meta = {.name = deployment.meta.name + "-" + deployment.fingerprint, .created = now},
                    .fingerprint = deployment.fingerprint,
                    .replicas = move.replicas,
                    .is_fenced = move.fences});
    return;
  }
  const auto set = sets.begin() + (move.set - sets.data());
  set->replicas = move.replicas;
  set->available = std::min(set->available, move.replicas);
  set->desired_replicas.reset();
  if (move.deletes) sets.erase(set);
}

}  // namespace inforce::rollout
