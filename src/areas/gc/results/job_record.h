// What a plan shows, and what the run that carries one out stores.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"

namespace inforce::gc {

// In the order in which they are shown.
template <class T>
using Named = std::vector<std::pair<std::string, T>>;

// None where it could not be seen.
using SeenCount = std::optional<std::size_t>;

struct Fingerprint {
  std::size_t bytes = 0;
  std::string sha256;

  bool operator==(const Fingerprint&) const = default;
};

struct Cluster {
  std::string server;
  std::string uid;  // of kube-system; empty if we may not read it and none is pinned
};

struct SelectedObject {
  std::string namespace_name;
  std::string name;
  Time finished;
};

struct ExplainedObject {
  std::string namespace_name;
  std::string name;
  std::string fate;
  std::string why;
};

struct DependantCounts {
  SeenCount before;
  SeenCount after;
};

// Objects that were deleted, and that a finalizer still holds. Only the count is known if they could not be listed.
struct Lingering {
  std::size_t count = 0;
  SeenCount from_earlier_runs;
  std::vector<std::string> finalizers;
  std::optional<Time> since;
  std::string example;
};

// What became of the objects that a rule has selected.
struct Deletions {
  std::size_t spared = 0;
  std::size_t requested = 0;
  std::size_t accepted = 0;
  SeenCount deleted = 0;
  SeenCount stuck = 0;
  std::size_t changed = 0;
  std::size_t already_gone = 0;
  std::size_t failed = 0;
  SeenCount fewer_objects = 0;
  std::vector<std::string> failures;  // the first few
  Named<DependantCounts> dependants;  // by resource
  std::optional<Lingering> lingering;
  bool is_unfinished = false;  // then `requested` and `accepted` are upper bounds

  void forget_what_went() { deleted = stuck = fewer_objects = std::nullopt; }
};

struct RuleReport {
  std::string name;
  std::string owner;
  std::string resource;
  std::size_t scanned = 0;
  std::size_t eligible = 0;
  std::size_t selected = 0;
  Named<std::size_t> kept;  // by fate
  std::vector<SelectedObject> preview;
  std::vector<std::string> warnings;
  std::vector<std::string> unseen;
  std::vector<std::string> missing_rights;
  std::size_t waiting = 0;  // eligible, but over the limit
  std::vector<ExplainedObject> explained;
  std::optional<Deletions> deletions;  // none in a plan
};

enum class ReclaimOutcome { kNotPossible, kNotNeeded, kCoolingDown, kWouldReclaim, kReclaimed };
constexpr auto names_of(ReclaimOutcome /*tag*/) {
  return std::array{"not-possible", "not-needed", "cooling-down", "would-reclaim", "reclaimed"};
}

// The amounts of these two are bytes.
struct CgroupReclaim {
  std::string cgroup;
  std::int64_t most = 0;
  std::int64_t before = 0;
  std::int64_t anonymous = 0;
  std::int64_t cache = 0;
  std::optional<std::int64_t> after;
  std::optional<std::int64_t> asked;
  std::string error;
};

struct MemoryReport {
  ReclaimOutcome outcome = ReclaimOutcome::kNotPossible;
  std::int64_t target_available = 0;
  std::int64_t available_before = 0;
  bool is_target_met = false;
  std::optional<std::vector<CgroupReclaim>> cgroups;
  std::optional<Time> cools_down_at;
  std::optional<std::int64_t> accounted_drop;
  std::optional<std::int64_t> available_after;
  std::optional<std::int64_t> available_change;
  std::string error;
};

struct Plan {
  std::string config_id;
  std::optional<Fingerprint> config;
  std::vector<RuleReport> rules;
  std::optional<Cluster> cluster;
  std::optional<MemoryReport> memory;
};

// For these, the first stands in for a name that is not known.
enum class JobStatus { kUnreadable, kRunning, kSucceeded, kFailed, kInterrupted };
constexpr auto names_of(JobStatus /*tag*/) {
  return std::array{"unreadable", "running", "succeeded", "failed", "interrupted"};
}

enum class Trigger { kManual, kTimer };
constexpr auto names_of(Trigger /*tag*/) { return std::array{"manual", "timer"}; }

template <class Enum>
const char* spelling_of(Enum value) {
  return names_of(value).at(static_cast<std::size_t>(value));
}

struct EarlierJob {
  std::string id;
  JobStatus status = JobStatus::kUnreadable;
};

struct JobRecord : Plan {
  std::string id;
  JobStatus status = JobStatus::kUnreadable;
  std::optional<Fingerprint> runner;
  Trigger trigger = Trigger::kManual;
  bool does_retention = false;
  std::optional<Time> started_at;  // none only in a record that can't be read
  std::optional<Time> finished_at;
  std::string error;
  // These two are shown, and never stored.
  std::string record_error;
  std::vector<EarlierJob> earlier;
};

}  // namespace inforce::gc
