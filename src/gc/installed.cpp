#include "gc/installed.h"

#include <algorithm>

#include "base/text.h"
#include "gc/canonical.h"
#include "gc/records.h"
#include "host/systemd.h"

namespace inforce::gc {
namespace {

namespace fs = std::filesystem;

Result<std::optional<Receipt>> read_receipt(const Path& file) {
  std::error_code error;
  if (!fs::exists(file, error) && !error) return std::nullopt;
  const Json json = Json::parse(TRY(read_small_file(file)), nullptr, false);
  if (at(json, "version") > 1) return fail("{}: is from a later inforce", file.string());
  return Receipt{parse_time(text_of(at(json, "installedAt"))).value_or(Time()),
                 {text_of(at(json, "kubeconfig")), text_of(at(json, "context")), text_of(at(json, "clusterUid"))},
                 at(json, "files")};
}

// A distribution's drop-ins for all services are not about ours.
std::vector<std::string> find_drop_ins(const Places& places) {
  std::vector<std::string> found;
  for (const char* base : {"/etc/systemd/system", "/etc/systemd/system.control", "/run/systemd/system",
                           "/run/systemd/system.control", "/usr/local/lib/systemd/system", "/usr/lib/systemd/system"}) {
    for (const std::string unit : {kService, kTimer, "inforce-.service", "inforce-.timer"}) {
      std::error_code absent;
      for (const auto& entry : fs::directory_iterator(places.under_root(base) / (unit + ".d"), absent)) {
        if (entry.path().extension() == ".conf") found.push_back(entry.path());
      }
    }
  }
  std::ranges::sort(found);
  return found;
}

Status read_runs(const Places& places, Installed& installed) {
  Time last_start = installed.receipt->time;
  for (const Json& record : TRY(read_records(places.host_state()))) {
    const bool is_timers = at(record, "trigger") == "timer";
    if (is_timers)
      last_start = std::max(last_start, parse_time(text_of(at(record, "finishedAt")))
                                            .value_or(parse_time(text_of(at(record, "startedAt"))).value_or(Time())));
    installed.is_running = at(record, "status") == "running";
    // A run by hand may have other credentials, and says nothing of the timer's. Under --root there is no timer.
    const bool is_of_this_policy =
        is_timers || (!places.root.empty() && at(record, "config") == at(installed.fingerprints, kConfigFile));
    if (!installed.is_running && is_of_this_policy && at(record, "retention") == true) installed.last_run = record;
  }
  if (!places.root.empty() || !installed.config.is_object()) return {};
  const auto next = next_elapse(text_of(installed.config["schedule"]), last_start);
  installed.next_due = next.value_or(std::nullopt);
  installed.is_never_due = next && !*next;
  return {};
}

}  // namespace

Json Receipt::to_json() const {
  return {{"version", 1},
          {"installedAt", format_time(time)},
          {"kubeconfig", access.kubeconfig},
          {"context", access.context},
          {"clusterUid", access.cluster_uid},
          {"files", fingerprints}};
}

Result<Installed> read_installed(const Places& places) {
  Installed installed{TRY(read_receipt(places.current() / kReceiptFile))};
  if (!installed.receipt) return installed;
  for (const Path& file :
       {places.current() / kRunnerFile, places.current() / kConfigFile, places.unit(kService), places.unit(kTimer)}) {
    const auto content = read_runner(file);
    installed.fingerprints[file.filename().string()] = content ? fingerprint_of(*content) : Json();
  }
  if (const auto policy = read_policy(places.current() / kConfigFile)) installed.config = canonical(*policy);
  installed.drop_ins = find_drop_ins(places);
  std::error_code absent;
  installed.is_enabled = fs::is_symlink(places.timer_link(), absent);
  if (places.root.empty()) {
    const std::vector<std::string> names{"LoadState", "ActiveState", "NeedDaemonReload", "Result"};
    installed.service = TRY(unit_properties(kService, names));
    installed.timer = TRY(unit_properties(kTimer, names));
    // From version 255, enabling any unit without a reload sets this for all.
    if (TRY(unit_properties("-.slice", names))["NeedDaemonReload"] == "yes") {
      installed.service->erase("NeedDaemonReload");
      installed.timer.erase("NeedDaemonReload");
    }
  }
  TRY(read_runs(places, installed));
  return installed;
}

}  // namespace inforce::gc
