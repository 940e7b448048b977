// Brings a release's traffic to its step, and keeps its pods in step with that. No I/O.
//
// No Service gets weight before it has ready endpoints. No side loses pods before the weight that it is to lose is
// proved gone. The stable Service is pinned before a canary starts, and never to a version that is about to have no
// pod.
#pragma once

#include "areas/rollout/plan/action.h"
#include "areas/rollout/traffic/state.h"

namespace inforce::rollout {

// A side is overloaded if its pods get more than this percentage of their usual requests.
inline constexpr Count kMostLoad = 150;

struct Aim {
  enum class Kind {
    kByPods,      // the routes and the Service as their owner wrote them
    kStableOnly,  // the same, but only once no other version has pods; until then it gets nothing
    kSplit,
    kSwitch,  // all to the new version, whose pods are on top, and then the Service too
  };

  Kind kind = Kind::kByPods;
  Share share;                // of kSplit and kSwitch
  Count fewest_canaries = 0;  // that must be available for it
};

// `goal` is the Stepper's, and the roles follow the position.
Aim aim_of(const Rollout& rollout, const Position& position, const Roles& roles, IntOrPercent goal,
           const Traffic& traffic);

// How far the pods may go toward `goal` for now.
IntOrPercent goal_for_pods(const Traffic& traffic, const Aim& aim, const Roles& roles, IntOrPercent goal);

struct Shift {
  std::optional<Action> action;
  bool allows_the_move = false;
  TrafficStatus status;
};

// `move` is the driver's next write toward goal_for_pods, if it has one.
Shift shift(const Traffic& traffic, const Aim& aim, const Roles& roles, IntOrPercent goal,
            const std::optional<Action>& move, Time now);

// For a workload that is in no release, or is about to be let go.
Shift undo_routing(const Traffic& traffic);

}  // namespace inforce::rollout
