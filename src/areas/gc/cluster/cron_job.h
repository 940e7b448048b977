// The chart's CronJob, as the cluster shows it: its policy, its Jobs and its records.
#pragma once

#include "areas/gc/policy/policy.h"
#include "areas/gc/results/job_record.h"
#include "kube/client/client.h"

namespace inforce::gc {

inline constexpr const char* kUsualNamespace = "inforce";

struct FailedJob {
  std::string name;
  Time created;
  std::string why;
};

struct InstalledCronJob {
  std::string namespace_name;
  std::string name;
  std::string schedule;
  std::string time_zone;
  bool is_suspended = false;
  bool is_active = false;
  Time created;
  Time edited;                // the CronJob or its policy
  std::string other_command;  // what it runs, if that is not what the chart gives it
  Result<Policy> policy;
  bool keeps_records = false;
  std::vector<JobRecord> records;    // oldest first; one that says `running` while nothing runs is `interrupted`
  std::optional<Time> active_since;  // of the oldest of its Jobs that has not ended
  std::optional<Time> last_scheduled;
  std::optional<Time> last_success;
  std::optional<FailedJob> failed;  // if the last of its Jobs to end has
};

struct CronJobName {
  std::string namespace_name = kUsualNamespace;
  std::string name;  // empty: any that has the chart's labels
};
// NAMESPACE/NAME, or "".
Result<CronJobName> parse_cron_job_name(const std::string& text);

// With no name, those in the usual namespace, or else those in any.
ApiResult<std::vector<InstalledCronJob>> read_cron_jobs(Client& client, const CronJobName& wanted);

}  // namespace inforce::gc
