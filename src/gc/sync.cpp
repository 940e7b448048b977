#include "gc/sync.h"

#include "gc/canonical.h"
#include "gc/effect.h"

namespace inforce::gc {
namespace {

// Rules and cgroups go by their names, so that moving one changes no field.
void flatten(const Json& value, const std::string& path, Json& fields) {
  const bool is_named_list = value.is_array() && (path == "retention" || path == "memory.reclaim");
  if (!value.is_object() && !is_named_list) {
    fields[path] = value;
    return;
  }
  for (const auto& entry : value.items()) {
    const std::string name = text_of(at(entry.value(), path == "retention" ? "name" : "cgroup"));
    flatten(entry.value(),
            is_named_list ? fmt::format("{}[{}]", path, name) : path + (path.empty() ? "" : ".") + entry.key(), fields);
  }
}

class Comparison {
 public:
  explicit Comparison(const Installed& installed) : installed_(installed) {}

  Json drift = Json::array();
  Json warnings = Json::array();

  Json& add(const char* type, const std::string& detail) {
    return drift.emplace_back(Json{{"type", type}, {"detail", detail}});
  }

  void compare_fields(const Json& desired) {
    Json ours = Json::object();
    Json theirs = Json::object();
    flatten(desired, "", ours);
    flatten(installed_.config, "", theirs);
    Json all = ours;
    all.update(theirs);
    for (const auto& entry : all.items()) {
      const std::string& field = entry.key();
      const std::string rule = field.starts_with("retention[") ? field.substr(0, field.find(']') + 1) : "";
      if (!rule.empty() && ours.contains(rule + ".name") != theirs.contains(rule + ".name")) {
        if (field == rule + ".name")
          drift.push_back({{"type", ours.contains(field) ? "rule-added" : "rule-removed"}, {"field", rule}});
      } else if (at(ours, field.c_str()) != at(theirs, field.c_str())) {
        drift.push_back({{"type", "field-changed"},
                         {"field", field},
                         {"desired", at(ours, field.c_str())},
                         {"installed", at(theirs, field.c_str())}});
      }
    }
  }

  // Returns whether it is as it was installed.
  bool check_untouched(const char* file, const char* type) {
    const Json& now = at(installed_.fingerprints, file);
    if (!now.is_null() && now == at(installed_.receipt->fingerprints, file)) return true;
    add(type, fmt::format("the installed {} {}", file, now.is_null() ? "is missing" : "was changed after the install"));
    return false;
  }

  void check_files(const Policy& policy, const Json& runner) {
    const bool is_untouched = check_untouched(kConfigFile, "config-edited");
    const std::size_t before = drift.size();
    if (installed_.config.is_object()) compare_fields(canonical(policy));
    if (is_untouched && drift.size() == before &&
        fingerprint_of_config(policy) != at(installed_.fingerprints, kConfigFile))
      add("config-changed", "the policy's order differs from the installed one's");
    if (check_untouched(kRunnerFile, "runner-edited") && runner != at(installed_.fingerprints, kRunnerFile))
      add("runner-changed", "the installed runner is another build of inforce");
    for (const auto& [unit, text] : {std::pair(kService, service_unit(installed_.receipt->access).value_or("")),
                                     std::pair(kTimer, timer_unit(policy.schedule))}) {
      if (check_untouched(unit, "unit-edited") && fingerprint_of(text) != at(installed_.fingerprints, unit))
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
    const Json& run = installed_.last_run;
    const bool is_since = parse_time(text_of(at(run, "startedAt"))) >= installed_.receipt->time;
    const bool used_these = at(run, "config") == at(installed_.fingerprints, kConfigFile) &&
                            at(run, "runner") == at(installed_.fingerprints, kRunnerFile);
    const std::string job = text_of(at(run, "jobId"));
    const bool has_failed = is_since && at(run, "status") != "succeeded";
    const bool unit_has_failed = installed_.service && installed_.service->contains("ActiveState") &&
                                 installed_.service->at("ActiveState") == "failed";
    if (has_failed) {
      add("last-run-failed", fmt::format("job {} {}{}{}", job, text_of(at(run, "status")),
                                         run.contains("error") ? ": " : "", text_of(at(run, "error"))));
    } else if (unit_has_failed && !installed_.is_running) {
      add("last-run-failed", fmt::format("the service failed; see journalctl -u {}", kService));
    }
    // One that began in the second of the install may have been just before it.
    if (parse_time(text_of(at(run, "startedAt"))) > installed_.receipt->time && !used_these &&
        at(run, "trigger") == "timer")
      add("last-run-outdated", fmt::format("job {} used another config or runner than the installed one", job));
    if (installed_.next_due && now > *installed_.next_due + kLatenessAllowed && !installed_.is_running)
      add("last-run-overdue", "a run was due at " + format_time(*installed_.next_due));
    if (installed_.is_never_due) add("timer-expired", "its schedule never comes again");
    if (is_since && used_these) check_effect(run);
    return is_since && used_these && !has_failed;
  }

  void check_effect(const Json& run) {
    for (const Json& rule : at(run, "rules")) {
      std::vector<Shortfall> shortfalls = shortfalls_of(rule);
      for (const Json& text : at(rule, "warnings")) shortfalls.push_back({"rule-warning", text_of(text)});
      for (const auto& [type, detail, is_drift] : shortfalls)
        (is_drift ? drift : warnings)
            .push_back({{"type", type}, {"detail", fmt::format("rule {}: {}", text_of(at(rule, "name")), detail)}});
    }
  }

 private:
  const Installed& installed_;
};

}  // namespace

Json compare(const Policy& policy, const Json& runner, const Installed& installed, Time now) {
  const Json config = canonical(policy);
  Json sync{{"inSync", false},
            {"hasRun", false},
            {"desired",
             {{"configId", policy.config_id},
              {"config", fingerprint_of_config(policy)},
              {"runner", runner},
              {"rules", config["retention"]}}},
            {"installed", nullptr}};
  Comparison comparison(installed);
  if (installed.receipt) {
    const Receipt& receipt = *installed.receipt;
    sync["installed"] = {
        {"configId", at(installed.config, "configId")},      {"config", at(installed.fingerprints, kConfigFile)},
        {"runner", at(installed.fingerprints, kRunnerFile)}, {"rules", at(installed.config, "retention")},
        {"installedAt", format_time(receipt.time)},          {"kubeconfig", receipt.access.kubeconfig},
        {"clusterUid", receipt.access.cluster_uid}};
    comparison.check_files(policy, runner);
    if (installed.service) comparison.check_systemd();
    sync["hasRun"] = comparison.check_runs(now);
    sync["systemdExamined"] = installed.service.has_value();
    if (installed.next_due) sync["nextRun"] = format_time(*installed.next_due);
    for (const char* key : {"jobId", "status", "startedAt", "configId"}) {
      if (installed.last_run.is_object()) sync["lastRun"][key] = at(installed.last_run, key);
    }
  } else {
    comparison.add("not-installed", "no policy is installed");
  }
  sync["inSync"] = comparison.drift.empty();
  sync["drift"] = std::move(comparison.drift);
  sync["warnings"] = std::move(comparison.warnings);
  return sync;
}

}  // namespace inforce::gc
