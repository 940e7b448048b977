// The declared split between stable and canary pods, and the next write toward it. No I/O.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "areas/rollout/api/objects.h"

namespace inforce::rollout {

struct Split {
  Count canary = 0;
  Count stable = 0;

  [[nodiscard]] Count total() const { return canary + stable; }
  bool operator==(const Split&) const = default;
};

// It depends on the size and the step alone, never on how they came about.
Split split_for(IntOrPercent step, Count replicas, const Strategy& strategy);

// How many of its pods may be unavailable.
Count unavailable_of(const Strategy& strategy, Count replicas);

// A Deployment's ReplicaSets in their roles. It points into what it is made of.
struct Roles {
  const Workload& workload;
  std::span<const PodSet> sets;
  const PodSet* stable = nullptr;
  const PodSet* canary = nullptr;  // the template's; in a rollback, the same as stable

  Roles(const Workload& workload, std::span<const PodSet> sets, const std::string& stable_name);

  [[nodiscard]] bool is_rolling_back() const { return stable != nullptr && stable == canary; }
  [[nodiscard]] Count canaries() const { return canary != nullptr ? canary->replicas : 0; }
  [[nodiscard]] Count available_canaries() const { return canary != nullptr ? canary->available : 0; }
  [[nodiscard]] Count total() const;
  [[nodiscard]] bool is_at(IntOrPercent step) const;
  // The pods of other versions than the stable one, beyond what the step gives them.
  [[nodiscard]] Count unwanted_at(IntOrPercent step) const;
};

struct Move {
  const PodSet* set = nullptr;  // null: the canary, which is to be created
  Count replicas = 0;           // a write also removes kDesiredReplicas
  bool deletes = false;
  bool fences = false;  // a set that is created
};

// One write inside maxSurge and maxUnavailable. None if it is there, or must wait for pods or the built-in controller.
// `excused` stable pods may be unavailable, even if maxUnavailable is less.
std::optional<Move> next_move(const Roles& roles, IntOrPercent step, Count excused = 0);

// At zero replicas: an empty set to which the built-in controller would give every pod, if the same write brought a new
// template and more replicas.
const PodSet* rolled_back_at_zero(const Workload& workload, std::span<const PodSet> sets);

// Whether its template is not its first, and is not the one that `released` names; see Progress.
bool had_no_canary(const Workload& workload, std::span<const PodSet> sets, const std::string& released);

// For a release that begins. Null if there is no ReplicaSet.
const PodSet* choose_stable(const Workload& workload, std::span<const PodSet> sets);

}  // namespace inforce::rollout
