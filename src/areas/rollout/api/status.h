// A Rollout's status: how far its release has come. The fields that Kruise has keep its names.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "areas/rollout/api/int_or_percent.h"
#include "areas/rollout/api/step_status.h"
#include "base/document/document.h"
#include "base/time.h"

namespace inforce::rollout {

enum class Phase { kInitial, kHealthy, kProgressing, kDisabled, kTerminating };
inline constexpr std::array<std::string_view, 5> kPhaseNames{"Initial", "Healthy", "Progressing", "Disabled",
                                                             "Terminating"};

// kBefore: the release was paused before its first canary. kReady: approved. kCompleted: no step is left.
enum class StepState { kBefore, kUpgrade, kPaused, kReady, kCompleted };
inline constexpr std::array<std::string_view, 5> kStateNames{"BeforeStepUpgrade", "StepUpgrade", "StepPaused",
                                                             "StepReady", "Completed"};

constexpr std::string_view name_of(Phase phase) { return kPhaseNames.at(static_cast<std::size_t>(phase)); }
constexpr std::string_view name_of(StepState state) { return kStateNames.at(static_cast<std::size_t>(state)); }

// Why a Rollout stands as it does. kNone: our controller has not said, or a later one has said what we don't know.
enum class Reason {
  kNone,
  kIdle,
  kNoCanary,
  kCompleted,
  kRolledBack,
  kInitializing,
  kInRolling,
  kStepPaused,
  kPaused,
  kFinalising,
  kCancelling,
  kAborted,
  kDeadlineExceeded,
  kStableLost,
  kUnreadable,
  kUnprotected,
  kInvalid,
  kConflict,
  kWorkloadMissing,
  kDisabled,
  kAnalysisFailed,
  kAnalysisOverdue
};
inline constexpr std::array<std::string_view, 22> kReasonNames{"",
                                                               "Idle",
                                                               "NoCanary",
                                                               "Completed",
                                                               "RolledBack",
                                                               "Initializing",
                                                               "InRolling",
                                                               "StepPaused",
                                                               "Paused",
                                                               "Finalising",
                                                               "Cancelling",
                                                               "Aborted",
                                                               "ProgressDeadlineExceeded",
                                                               "StableLost",
                                                               "Unreadable",
                                                               "Unprotected",
                                                               "Invalid",
                                                               "Conflict",
                                                               "WorkloadMissing",
                                                               "Disabled",
                                                               "AnalysisFailed",
                                                               "AnalysisOverdue"};

constexpr std::string_view name_of(Reason reason) { return kReasonNames.at(static_cast<std::size_t>(reason)); }

inline constexpr std::string_view kNoCanaryMessage =
    "this template had no canary: it came before the Rollout was in force, or while it was not";
// The message starts so while a write keeps failing.
inline constexpr std::string_view kTroubleLead = "the controller can't go on";

struct Condition {
  std::string type;
  bool holds = false;
  std::string reason;
  Time since;

  bool operator==(const Condition&) const = default;
};

// Where one release stands. It is stored before it is acted on.
struct Position {
  std::string release;   // its Hold's id
  std::string revision;  // the fingerprint of the template that is being released
  std::vector<IntOrPercent> steps;
  Count step = 0;        // from 1
  Count next_step = -1;  // a user may write another here, to jump
  StepState state = StepState::kCompleted;
  bool is_aborted = false;
  bool is_extra = false;     // see Spec
  std::string patched_hash;  // of the canary, if its metadata is patched
  bool is_a_return = false;  // to a template that was stable before the stable one

  bool operator==(const Position&) const = default;
};

// Kept while pods of other versions are to go. It tells stable pods that were unavailable anyway, which must not keep
// those, from the ones that were started to replace them.
struct Shortage {
  Count excused = 0;
  Count available = 0;  // of the stable version, when last seen
  Time since;           // when that last rose

  bool operator==(const Shortage&) const = default;
};

// A DaemonSet's abort takes its template away, and with that the release. This tells of it until someone has answered.
struct PutBack {
  std::string revision;        // the fingerprint of the template that was turned down
  std::string stable;          // and of the one that took its place
  bool was_reapplied = false;  // as by GitOps

  bool operator==(const PutBack&) const = default;
};

// What the message names as being waited for.
struct Awaited {
  std::string set;  // the ReplicaSet's name and resourceVersion; it holds for no other
  std::string pod;  // empty if none could be named

  bool operator==(const Awaited&) const = default;
};

struct RolloutStatus {
  static constexpr int kVersion = 1;

  Count observed_generation = 0;
  Phase phase = Phase::kInitial;
  Reason reason = Reason::kNone;
  std::string message;
  std::string protected_uid;  // of the workload, once the webhook was seen to act on it
  std::string probed;         // the Observed::guard_version that it was seen under
  // The last template that a release ended on or began from: its fingerprint, or under Kruise its ReplicaSet's hash.
  std::string released;
  std::vector<std::string> history;  // what `released` was before, the latest first
  std::vector<std::string> left;     // likewise, but each was left for an earlier one
  std::optional<Time> undone_at;     // when `undo` last ended a release
  Position position;
  std::string abort_cause;  // if the controller aborted the release
  std::optional<PutBack> put_back;
  Time since;                        // of the pause; else of the last sign of progress
  std::optional<Time> unwell_since;  // of the canaries, in a pause
  bool is_clock_stopped = false;
  Count most_available = 0;  // of this step's canaries
  std::string stable_hash;
  std::string canary_hash;
  Count canaries = 0;
  Count available_canaries = 0;
  std::vector<Condition> conditions;
  std::optional<Shortage> shortage;
  Awaited awaited;
  std::string rollout_id;
  std::vector<std::string> notes;  // on what is declared, and does not hold for this workload
  std::optional<TrafficStatus> traffic;
  std::optional<AnalysisStatus> analysis;
  bool is_blue_green = false;  // then Kruise's clients look at blueGreenStatus

  void set_released(const std::string& fingerprint);
  // Whether it won't reach what is declared unless someone acts.
  [[nodiscard]] bool has_failed() const;
  // The highest rung that the weight has reached.
  [[nodiscard]] std::optional<Rung> proof() const;
  static RolloutStatus read(const Value& status);
  [[nodiscard]] std::string to_json() const;
  // Brings the conditions in line with the rest.
  void update_conditions(Time now);
  bool operator==(const RolloutStatus&) const = default;
};

}  // namespace inforce::rollout
