// All that the planner knows of how one kind of workload is brought to a split. No I/O.
#pragma once

#include <optional>
#include <string_view>

#include "areas/rollout/plan/action.h"

namespace inforce::rollout {

// `goal` is how much of the workload the template is to have. The workload must be held.
struct Driver {
  // A write that keeps the built-in controller from spreading a version beyond the goal. It goes before all others.
  std::optional<Action> (*secure)(const Roles& roles, IntOrPercent goal);
  // One write toward the goal. None if it is there, or must wait for pods or the built-in controller.
  // `excused` stable pods are unavailable anyway.
  std::optional<Action> (*move)(const Roles& roles, IntOrPercent goal, Count excused);
  bool (*has_reached)(const Roles& roles, IntOrPercent goal);
  // Whether it can make stable pods beside another template. If not, an abort puts the stable template back.
  bool makes_stable_pods = true;
  bool excuses_sick_pods = false;  // whether `move` heeds `excused`
  // It makes no canary until the pods of a version that was given up are stable again.
  bool restores_stable_pods_first = false;
  std::string_view caveat;  // for the status
};

Driver deployment_driver();
Driver stateful_set_driver();
Driver daemon_set_driver();

inline Driver driver_of(Kind kind) {
  if (kind == Kind::kDeployment) return deployment_driver();
  return kind == Kind::kStatefulSet ? stateful_set_driver() : daemon_set_driver();
}

// On what is declared, and does not hold for that kind.
inline std::vector<std::string> notes_on(const Result<Spec>& spec, Kind kind) {
  std::vector<std::string> notes = spec ? spec->notes : std::vector<std::string>();
  if (const std::string_view caveat = driver_of(kind).caveat; !caveat.empty()) notes.emplace_back(caveat);
  return notes;
}

}  // namespace inforce::rollout
