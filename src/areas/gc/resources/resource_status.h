// The status of a ClusterRetentionPolicy or a RetentionPolicy. No I/O.
#pragma once

#include "areas/gc/json.h"
#include "areas/gc/results/job_record.h"
#include "base/document/document.h"

namespace inforce::gc {

// Of the condition Ready, which is true for kSucceeded alone.
enum class Readiness { kNotSeen, kSucceeded, kFailed, kInvalid, kBlocked, kSuspended, kDryRun };
constexpr auto names_of(Readiness /*tag*/) {
  return std::array{"NotSeen", "Succeeded", "Failed", "Invalid", "Blocked", "Suspended", "DryRun"};
}

struct ResourceStatus {
  std::int64_t observed_generation = 0;
  Readiness readiness = Readiness::kNotSeen;
  std::string message;
  std::optional<Time> changed_at;  // when Ready last turned true or false
  std::optional<Time> next_run;
  std::optional<Time> running_at;  // when a round that takes long was last under way
  std::optional<JobRecord> last_run;
  std::optional<Plan> plan;  // of its rules that are paused

  static ResourceStatus read(const Value& stored);
  [[nodiscard]] Json to_json() const;
};

}  // namespace inforce::gc
