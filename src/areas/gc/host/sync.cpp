#include "areas/gc/host/sync.h"

#include "areas/gc/policy/canonical.h"
#include "areas/gc/policy/differences.h"
#include "areas/gc/run/effect.h"

namespace inforce::gc {
namespace {

class Comparison {
 public:
  explicit Comparison(const Installed& installed) : installed_(installed) {}

  std::vector<Difference> drift;
  std::vector<Difference> warnings;

  void add(const char* type, const std::string& detail) { drift.push_back({type, detail}); }

  // Returns whether it is as it was installed.
  bool check_untouched(const char* file, const char* type) {
    const auto now = find_in(installed_.fingerprints, file);
    if (now && now == find_in(installed_.receipt->fingerprints, file)) return true;
    add(type, fmt::format("the installed {} {}", file, now ? "was changed after the install" : "is missing"));
    return false;
  }

  void check_files(const Policy& policy, const Fingerprint& runner) {
    const bool is_untouched = check_untouched(kConfigFile, "config-edited");
    const std::size_t before = drift.size();
    if (installed_.config.is_object()) add_changed_fields(canonical(policy), installed_.config, drift);
    if (is_untouched && drift.size() == before &&
        fingerprint_of_config(policy) != find_in(installed_.fingerprints, kConfigFile))
      add("config-changed", "the policy's order differs from the installed one's");
    if (check_untouched(kRunnerFile, "runner-edited") && runner != find_in(installed_.fingerprints, kRunnerFile))
      add("runner-changed", "the installed runner is another build of inforce");
    for (const auto& [unit, text] : {std::pair(kService, service_unit(installed_.receipt->access).value_or("")),
                                     std::pair(kTimer, timer_unit(policy.schedule))}) {
      if (check_untouched(unit, "unit-edited") && fingerprint_of(text) != find_in(installed_.fingerprints, unit))
        add("unit-changed", fmt::format("an install would write another {}", unit));
    }
    for (const std::string& file : installed_.drop_ins) add("drop-in", file + " overrides the unit");
    if (!installed_.is_enabled) add("timer-disabled", "the timer won't start after a reboot");
  }

  void check_systemd() {
    auto service = *installed_.service;
    auto timer = installed_.timer;
    for (const auto& [unit, state] : {std::pair(kService, &service), std::pair(kTimer, &timer)}) {
      if ((*state)["LoadState"] != "loaded" || (*state)["NeedDaemonReload"] == "yes")
        add("unit-not-loaded", fmt::format("systemd has not loaded {} as it is on disk", unit));
    }
    if (timer["ActiveState"] != "active") add("timer-inactive", "the timer is " + timer["ActiveState"]);
  }

  // Returns whether a run has shown that it works.
  bool check_runs(Time now) {
    const JobRecord run = installed_.last_run.value_or(JobRecord{});
    const bool is_since = run.started_at >= installed_.receipt->time;
    const bool used_these = run.config == find_in(installed_.fingerprints, kConfigFile) &&
                            run.runner == find_in(installed_.fingerprints, kRunnerFile);
    const bool has_failed = is_since && run.status != JobStatus::kSucceeded;
    const bool unit_has_failed = installed_.service && installed_.service->contains("ActiveState") &&
                                 installed_.service->at("ActiveState") == "failed";
    if (has_failed) {
      drift.push_back(failure_of(run));
    } else if (unit_has_failed && !installed_.is_running) {
      add("last-run-failed", fmt::format("the service failed; see journalctl -u {}", kService));
    }
    // One that began in the second of the install may have been just before it.
    if (run.started_at > installed_.receipt->time && !used_these && run.trigger == Trigger::kTimer)
      add("last-run-outdated", fmt::format("job {} used another config or runner than the installed one", run.id));
    if (installed_.next_due && now > *installed_.next_due + kLatenessAllowed && !installed_.is_running)
      add("last-run-overdue", "a run was due at " + format_time(*installed_.next_due));
    if (installed_.is_never_due) add("timer-expired", "its schedule never comes again");
    if (is_since && used_these) add_shortfalls(run, drift, warnings);
    return is_since && used_these && !has_failed;
  }

 private:
  const Installed& installed_;
};

}  // namespace

PolicySync compare(const Policy& policy, const Fingerprint& runner, const Installed& installed, Time now) {
  PolicySync sync{.desired = {policy.config_id, fingerprint_of_config(policy), runner, canonical(policy)["retention"]}};
  Comparison comparison(installed);
  if (installed.receipt) {
    const Receipt& receipt = *installed.receipt;
    PolicySide side{.config = find_in(installed.fingerprints, kConfigFile),
                    .runner = find_in(installed.fingerprints, kRunnerFile),
                    .rules = at(installed.config, "retention")};
    if (installed.config.is_object()) side.config_id = text_of(at(installed.config, "configId"));
    sync.installed =
        InstalledSide{std::move(side), receipt.time, receipt.access.kubeconfig, receipt.access.cluster_uid};
    comparison.check_files(policy, runner);
    if (installed.service) comparison.check_systemd();
    sync.has_run = comparison.check_runs(now);
    sync.was_systemd_examined = installed.service.has_value();
    sync.next_run = installed.next_due;
    if (const auto& run = installed.last_run)
      sync.last_run = LastRun{run->id, run->status, run->started_at, run->config_id};
  } else {
    comparison.add("not-installed", "no policy is installed");
  }
  sync.is_in_sync = comparison.drift.empty();
  sync.drift = std::move(comparison.drift);
  sync.warnings = std::move(comparison.warnings);
  return sync;
}

}  // namespace inforce::gc
