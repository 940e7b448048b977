#include "areas/gc/host/installed.h"

#include <algorithm>

#include "areas/gc/policy/canonical.h"
#include "areas/gc/results/stored_form.h"
#include "areas/gc/run/records.h"
#include "base/document/json_text.h"
#include "base/text.h"
#include "node/linux/systemd.h"

namespace inforce::gc {
namespace {

namespace fs = std::filesystem;

Result<std::optional<Receipt>> read_receipt(const Path& file) {
  std::error_code error;
  if (!fs::exists(file, error) && !error) return std::nullopt;
  const Json json = parse_ordered_tree(TRY(read_small_file(file)));
  if (at(json, "version") > 1) return fail("{}: is from a later inforce", file.string());
  Receipt receipt{parse_time(text_of(at(json, "installedAt"))).value_or(Time()),
                  {text_of(at(json, "kubeconfig")), text_of(at(json, "context")), text_of(at(json, "clusterUid"))}};
  for (const auto& entry : at(json, "files").items())
    receipt.fingerprints[entry.key()] = read_fingerprint(entry.value());
  return receipt;
}

// A distribution's drop-ins for all services are not about ours.
std::vector<std::string> find_drop_ins(const InstallPaths& paths) {
  std::vector<std::string> found;
  for (const char* base : {"/etc/systemd/system", "/etc/systemd/system.control", "/run/systemd/system",
                           "/run/systemd/system.control", "/usr/local/lib/systemd/system", "/usr/lib/systemd/system"}) {
    for (const std::string unit : {kService, kTimer, "inforce-.service", "inforce-.timer"}) {
      std::error_code absent;
      for (const auto& entry : fs::directory_iterator(paths.under_root(base) / (unit + ".d"), absent)) {
        if (entry.path().extension() == ".conf") found.push_back(entry.path());
      }
    }
  }
  std::ranges::sort(found);
  return found;
}

Status read_runs(const InstallPaths& paths, Installed& installed) {
  Time last_start = installed.receipt->time;
  for (const JobRecord& record : TRY(read_records(paths.host_state()))) {
    const bool is_timers = record.trigger == Trigger::kTimer;
    if (is_timers) last_start = std::max(last_start, record.finished_at.value_or(record.started_at.value_or(Time())));
    installed.is_running = record.status == JobStatus::kRunning;
    // A run by hand may have other credentials, and says nothing of the timer's. Under --root there is no timer.
    const bool is_of_this_policy =
        is_timers || (!paths.root.empty() && record.config == find_in(installed.fingerprints, kConfigFile));
    if (!installed.is_running && is_of_this_policy && record.does_retention) installed.last_run = record;
  }
  if (!paths.root.empty() || !installed.config.is_object()) return {};
  const auto next = next_elapse(text_of(installed.config["schedule"]), last_start);
  installed.next_due = next.value_or(std::nullopt);
  installed.is_never_due = next && !*next;
  return {};
}

}  // namespace

Json Receipt::to_json() const {
  Json files;
  for (const auto& [name, fingerprint] : fingerprints) files[name] = json_of(fingerprint);
  return {{"version", 1},
          {"installedAt", format_time(time)},
          {"kubeconfig", access.kubeconfig},
          {"context", access.context},
          {"clusterUid", access.cluster_uid},
          {"files", files}};
}

Result<Installed> read_installed(const InstallPaths& paths) {
  Installed installed{TRY(read_receipt(paths.current() / kReceiptFile))};
  if (!installed.receipt) return installed;
  for (const Path& file :
       {paths.current() / kRunnerFile, paths.current() / kConfigFile, paths.unit(kService), paths.unit(kTimer)}) {
    if (const auto content = read_runner(file)) installed.fingerprints[file.filename()] = fingerprint_of(*content);
  }
  if (const auto policy = read_policy(paths.current() / kConfigFile)) installed.config = canonical(*policy);
  installed.drop_ins = find_drop_ins(paths);
  std::error_code absent;
  installed.is_enabled = fs::is_symlink(paths.timer_link(), absent);
  if (paths.root.empty()) {
    const std::vector<std::string> names{"LoadState", "ActiveState", "NeedDaemonReload", "Result"};
    installed.service = TRY(unit_properties(kService, names));
    installed.timer = TRY(unit_properties(kTimer, names));
    // From version 255, enabling any unit without a reload sets this for all.
    if (TRY(unit_properties("-.slice", names))["NeedDaemonReload"] == "yes") {
      installed.service->erase("NeedDaemonReload");
      installed.timer.erase("NeedDaemonReload");
    }
  }
  TRY(read_runs(paths, installed));
  return installed;
}

}  // namespace inforce::gc
