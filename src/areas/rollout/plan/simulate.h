// What the controller would do at each step and size, from manifests alone. No I/O.
#pragma once

#include <string>
#include <vector>

#include "areas/rollout/plan/split.h"
#include "kube/api/manifests.h"

namespace inforce::rollout {

inline constexpr Count kMostSimulatedReplicas = 10'000;

struct Simulation {
  std::string rollout;
  std::string workload;
  std::vector<Count> sizes;  // in the order in which they are gone through
  bool are_sizes_given = false;
  std::vector<IntOrPercent> steps;
  std::vector<std::vector<Split>> splits;  // for each step, one for each size
  Kind kind = Kind::kDeployment;
  std::vector<std::string> notes;
  bool is_routed = false;
  std::vector<std::optional<Share>> shares;  // for each step
  std::vector<std::string> warnings;
};

// One for each Rollout. With no `sizes`, it takes the autoscaler's range, or else the workload's replicas.
Result<std::vector<Simulation>> simulate(const std::vector<Manifest>& manifests, const std::vector<Count>& sizes);

std::string to_text(const std::vector<Simulation>& simulations);
std::string to_json(const std::vector<Simulation>& simulations);

}  // namespace inforce::rollout
