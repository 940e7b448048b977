// A plan, and the run that carries one out: retention, memory, or both.
#pragma once

#include "gc/places.h"
#include "gc/plan_report.h"
#include "report/surroundings.h"

namespace inforce::gc {

struct JobOptions {
  Places places;
  std::string cgroup_root;
  bool does_retention = true;
  bool does_memory = true;
  std::optional<std::size_t> limit;
  std::optional<std::size_t> deletes_per_second;  // else the policy's
  PlanView view;
  std::string cluster_uid;  // pinned at the install
  std::string job_id;
  bool is_from_the_timer = false;
};

Result<Json> make_plan(const Policy& policy, const JobOptions& options, const Surroundings& surroundings);
bool has_work(const Json& plan);
bool has_seen_all(const Json& plan);

// Returns its record. Once that has been begun, a failure is in it, as `error`, or as `recordError` if it is the
// record that could not be stored.
Result<Json> run_job(const Policy& policy, const JobOptions& options, const Surroundings& surroundings);

}  // namespace inforce::gc
