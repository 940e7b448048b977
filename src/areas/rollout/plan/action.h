// The things that the controller can do. They point into what was observed, and `kName` is the label of their metric.
#pragma once

#include <string_view>
#include <variant>

#include "areas/rollout/analysis/sampling.h"
#include "areas/rollout/plan/split.h"
#include "areas/rollout/traffic/state.h"

namespace inforce::rollout {

// A write to a ReplicaSet.
struct Move {
  const PodSet* set = nullptr;  // null: the canary, which is to be created
  Count replicas = 0;           // a write also removes kDesiredReplicas
  bool deletes = false;
  // Of a set that is created.
  bool fences = false;
  bool patches = false;
};

struct DoNothing {
  static constexpr std::string_view kName = "wait";
};

struct WriteStatus {
  static constexpr std::string_view kName = "status";
};

struct AddFinalizer {
  static constexpr std::string_view kName = "add-finalizer";
};

struct RemoveFinalizer {
  static constexpr std::string_view kName = "remove-finalizer";
};

// Labels the workload, for the webhook.
struct Adopt {
  static constexpr std::string_view kName = "adopt";
};

// Sees that the webhook acts on the workload.
struct Probe {
  static constexpr std::string_view kName = "probe";
};

// From a list that is fresh, since a wrong choice can't be taken back.
struct ChooseStable {
  static constexpr std::string_view kName = "choose-stable";
};

struct MoveSet {
  static constexpr std::string_view kName = "move";
  Move move;
};

struct ToggleFence {
  static constexpr std::string_view kName = "fence";
  const PodSet* set;
};

// Has the webhook give a StatefulSet that partition.
struct SetPartition {
  static constexpr std::string_view kName = "set-partition";
  Count partition;
};

// Makes it a StatefulSet's currentRevision.
struct PinStable {
  static constexpr std::string_view kName = "pin-stable";
  const PodSet* set;
};

// Touches a StatefulSet, so that the built-in controller looks at it at once.
struct Nudge {
  static constexpr std::string_view kName = "nudge";
};

// So that the built-in controller makes it anew, of another version.
struct DeletePod {
  static constexpr std::string_view kName = "delete-pod";
  const Pod* pod;
};

struct LabelPod {
  static constexpr std::string_view kName = "label-pod";
  const Pod* pod;
  Count batch;
};

// Gives the workload that set's template.
struct PutStableBack {
  static constexpr std::string_view kName = "put-stable-back";
  const PodSet* set;
};

// Keeps the set's template in the Rollout, or with no set forgets it.
struct SaveStable {
  static constexpr std::string_view kName = "save-stable";
  const PodSet* set = nullptr;
};

// From the saved template.
struct RestoreStable {
  static constexpr std::string_view kName = "restore-stable";
  Count replicas;
};

// Writes the status, with the set's pod that it waits for.
struct NameAwaited {
  static constexpr std::string_view kName = "name-awaited";
  const PodSet* set;
};

// Has the owner's Service select that version, or with "" all. With none, gives it back to its owner.
struct PinService {
  static constexpr std::string_view kName = "pin-service";
  std::optional<std::string> hash;
};

// For that version. With none, deletes it.
struct WriteCanaryService {
  static constexpr std::string_view kName = "canary-service";
  std::optional<std::string> hash;
};

// With no claim, gives the route back to its owner.
struct WriteRoute {
  static constexpr std::string_view kName = "route";
  const Route* route;
  std::optional<Claim> claim;
};

// Ends the hold.
struct HandBack {
  static constexpr std::string_view kName = "hand-back";
};

// Ends the hold, and removes the label too.
struct LetGo {
  static constexpr std::string_view kName = "let-go";
};

using Action = std::variant<DoNothing, WriteStatus, AddFinalizer, RemoveFinalizer, Adopt, Probe, ChooseStable, MoveSet,
                            ToggleFence, SetPartition, PinStable, Nudge, DeletePod, LabelPod, PutStableBack, SaveStable,
                            RestoreStable, NameAwaited, PinService, WriteCanaryService, WriteRoute, HandBack, LetGo>;

struct Decision {
  Action action;
  const Rollout* rollout = nullptr;  // null if there is none
  RolloutStatus status;              // what its status should be by now
  std::optional<Time> wake_at;
  std::optional<Sampling> sampling;  // what is to be read from Prometheus meanwhile

  template <class T>
  [[nodiscard]] bool is() const {
    return std::holds_alternative<T>(action);
  }
  [[nodiscard]] std::string_view name() const {
    return std::visit([](const auto& one) { return one.kName; }, action);
  }
};

}  // namespace inforce::rollout
