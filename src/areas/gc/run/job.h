// A plan, and the run that carries one out: retention, memory, or both.
#pragma once

#include "areas/gc/host/install_paths.h"
#include "areas/gc/plan/plan_report.h"
#include "check/run_context.h"

namespace inforce::gc {

struct JobOptions {
  InstallPaths paths;
  std::string cgroup_root;
  bool does_retention = true;
  bool does_memory = true;
  std::optional<std::size_t> limit;
  std::optional<std::size_t> deletes_per_second;  // else the policy's
  PlanView view;
  std::string cluster_uid;  // pinned at the install
  std::string job_id;
  bool is_from_the_timer = false;
  std::string record_config_map;  // that gets a copy of the record, or ""
};

Result<Plan> make_plan(const Policy& policy, const JobOptions& options, const RunContext& context);
// Fails unless it explains the object that was asked about.
Status check_it_answers(const Plan& plan, const PlanView& view);
bool has_work(const Plan& plan);
bool has_seen_all(const Plan& plan);

// Returns its record. Once that has been begun, a failure is in it, as `error`, or as `record_error` if it is the
// record that could not be stored.
Result<JobRecord> run_job(const Policy& policy, const JobOptions& options, const RunContext& context);

}  // namespace inforce::gc
