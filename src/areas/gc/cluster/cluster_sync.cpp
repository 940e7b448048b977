#include "areas/gc/cluster/cluster_sync.h"

#include "areas/gc/policy/canonical.h"
#include "areas/gc/policy/differences.h"
#include "areas/gc/run/effect.h"
#include "base/cron.h"
#include "kube/api/resource.h"

namespace inforce::gc {
namespace {

PolicySide side_of(const Policy& policy) {
  return {policy.config_id, fingerprint_of_config(policy), std::nullopt, canonical(policy)["retention"]};
}

PolicySide side_of(const PolicyResource& policy) {
  return {policy.id(), policy.fingerprint(), std::nullopt, policy.canonical_spec()["retention"]};
}

LastRun summary_of(const JobRecord& run) { return {run.id, run.status, run.started_at, run.config_id}; }

void add_other_order(PolicySync& sync) {
  if (sync.drift.empty() && sync.desired.config != sync.installed->config)
    sync.drift.push_back({"config-changed", "the policy's order differs from the installed one's"});
}

// A pod that is killed, or never starts, leaves no record of its end. Its Job and the CronJob's status tell.
std::optional<Difference> unrecorded_failure(const InstalledCronJob& job, const std::optional<JobRecord>& run) {
  const Time recorded = run && run->finished_at ? *run->finished_at : Time();
  if (job.failed && job.failed->created >= job.edited && job.failed->created > recorded)
    return Difference{"last-run-failed", fmt::format("the Job {} failed: {}", job.failed->name, job.failed->why)};
  if (!job.is_active && job.last_scheduled >= job.edited && job.last_scheduled > recorded &&
      job.last_scheduled > job.last_success)
    return Difference{"last-run-failed",
                      fmt::format("the Job of {} did not succeed", format_time(*job.last_scheduled))};
  return std::nullopt;
}

void check_schedule(const InstalledCronJob& job, bool is_running, Time now, PolicySync& sync) {
  const auto last_start = job.records.empty() ? job.last_success : job.records.back().started_at;
  const auto schedule = Cron::parse(job.schedule, job.time_zone);
  if (schedule) sync.next_run = schedule->due_after(last_start.value_or(job.created));
  if (!sync.next_run) {
    sync.drift.push_back({"timer-expired", schedule ? "its schedule never comes again" : schedule.error().message});
  } else if (now > *sync.next_run + kLatenessAllowed && !is_running && !job.is_suspended) {
    sync.drift.push_back({"last-run-overdue", fmt::format("a run was due by {}{}", format_time(*sync.next_run),
                                                          job.is_active ? ", and its Job has not begun one" : "")});
  }
}

void check_runs(const InstalledCronJob& job, Time now, PolicySync& sync) {
  std::vector<JobRecord> ended = job.records;
  const bool is_running =
      job.is_active && (!job.keeps_records || (!ended.empty() && ended.back().status == JobStatus::kRunning));
  if (is_running && !ended.empty()) ended.pop_back();
  const std::optional<JobRecord> run = ended.empty() ? std::nullopt : std::optional(ended.back());
  if (run) sync.last_run = summary_of(*run);
  const bool used_this = run && run->config == sync.installed->config;
  // An edit that leaves the policy as it was doesn't make up for a failure.
  const bool is_current = run && (used_this || run->started_at >= job.edited);
  const auto failure =
      is_current && run->status != JobStatus::kSucceeded ? failure_of(*run) : unrecorded_failure(job, run);
  if (failure) sync.drift.push_back(*failure);
  if (run && !used_this && run->started_at > job.edited)
    sync.drift.push_back({"last-run-outdated", fmt::format("job {} used another policy than the CronJob's", run->id)});
  if (used_this) add_shortfalls(*run, sync.drift, sync.warnings);
  if (!job.keeps_records)
    sync.warnings.push_back(
        {"no-records", "it keeps no records, so which policy it ran can't be told; upgrade the chart"});
  check_schedule(job, is_running, now, sync);
  sync.has_run = used_this && !failure;
}

void check_pause(const PolicyResource& desired, const PolicyResource& stored, PolicySync& sync) {
  for (const auto& [field, type, is_set] : {std::tuple("suspend", "suspended", &PolicySpec::is_suspended),
                                            std::tuple("dryRun", "dry-run", &PolicySpec::is_dry_run)}) {
    if (stored.spec.*is_set) {
      (desired.spec.*is_set ? sync.warnings : sync.drift)
          .push_back({type, fmt::format("it has {}, so it deletes nothing", field), field});
    } else if (desired.spec.*is_set) {
      sync.drift.push_back({.type = "field-changed", .field = field, .desired = Json(true), .installed = Json(false)});
    }
  }
}

void check_status(const PolicyResource& stored, const Defaults& defaults, Time now, PolicySync& sync) {
  const bool is_running = defaults.running_at > now - kLatenessAllowed;
  const ResourceStatus& status = stored.status;
  const std::optional<JobRecord>& run = status.last_run;
  if (run) sync.last_run = summary_of(*run);
  if (status.observed_generation != stored.meta.generation) {
    sync.next_run = is_running ? now : stored.edited;
    if (now > *sync.next_run + kLatenessAllowed)
      sync.drift.push_back(
          {run ? "last-run-outdated" : "last-run-overdue",
           fmt::format("no controller has carried it out since its edit at {}", format_time(stored.edited))});
    return;
  }
  sync.next_run = status.next_run;
  if (status.next_run && now > *status.next_run + kLatenessAllowed && !is_running)
    sync.drift.push_back({"last-run-overdue", "a run was due at " + format_time(*status.next_run)});
  if (status.readiness == Readiness::kInvalid || status.readiness == Readiness::kBlocked) {
    sync.drift.push_back({"policy-refused", status.message});
  } else if (status.readiness == Readiness::kSuspended || status.readiness == Readiness::kDryRun) {
    if (!stored.spec.is_paused())
      (defaults.is_pause_declared ? sync.warnings : sync.drift)
          .push_back({status.readiness == Readiness::kDryRun ? "dry-run" : "suspended", status.message});
  } else if (!run || run->status != JobStatus::kSucceeded ||
             (status.readiness != Readiness::kSucceeded && !shows_drift(*run))) {
    sync.drift.push_back({"last-run-failed", status.message});
  } else if (run->config != sync.installed->config) {
    sync.drift.push_back({"last-run-outdated", fmt::format("job {} used another policy than the stored one", run->id)});
  } else {
    add_shortfalls(*run, sync.drift, sync.warnings);
    sync.has_run = true;
  }
}

}  // namespace

ObjectSync compare(const Policy& desired, const InstalledCronJob& installed, Time now) {
  PolicySync sync{.desired = side_of(desired)};
  sync.installed = InstalledSide{installed.policy ? side_of(*installed.policy) : PolicySide{}, installed.edited};
  if (installed.policy) {
    add_changed_fields(canonical(desired), canonical(*installed.policy), sync.drift);
    add_other_order(sync);
  } else {
    sync.drift.push_back({"policy-broken", installed.policy.error().message});
  }
  if (!installed.other_command.empty()) sync.drift.push_back({"command-changed", "it runs " + installed.other_command});
  if (installed.is_suspended) sync.drift.push_back({"suspended", "the CronJob is suspended", "suspend"});
  check_runs(installed, now, sync);
  sync.is_in_sync = sync.drift.empty();
  return {std::string(resources::kCronJobs.kind), installed.namespace_name, installed.name, std::move(sync)};
}

ObjectSync compare(const PolicyResource& desired, const PolicyResource* stored, const Defaults& defaults, Time now) {
  PolicySync sync{.desired = side_of(desired)};
  if (stored == nullptr) {
    sync.drift.push_back({"not-installed", "the cluster does not have it"});
  } else if (!stored->fault.empty()) {
    sync.installed = InstalledSide{{stored->id()}, stored->edited};
    sync.drift.push_back({"policy-broken", stored->fault});
  } else {
    sync.installed = InstalledSide{side_of(*stored), stored->edited};
    add_changed_fields(desired.canonical_spec(), stored->canonical_spec(), sync.drift);
    add_other_order(sync);
    check_pause(desired, *stored, sync);
    check_status(*stored, defaults, now, sync);
  }
  sync.is_in_sync = sync.drift.empty();
  return {std::string(desired.resource().kind), desired.meta.namespace_name, desired.meta.name, std::move(sync)};
}

PolicyResource as_resource(const Policy& desired, const PolicyResource& stored) {
  PolicyResource resource{.meta = stored.meta, .spec = stored.spec};
  resource.spec.is_suspended = resource.spec.is_dry_run = false;
  resource.spec.rules = desired.rules;
  resource.spec.deletes_per_second = desired.deletes_per_second;
  return resource;
}

}  // namespace inforce::gc
