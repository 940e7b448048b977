// How the policy on a host, or in a cluster, stands against the one in the file, and what an install has made of that.
#pragma once

#include "areas/gc/json.h"
#include "areas/gc/results/job_record.h"

namespace inforce::gc {

inline constexpr std::chrono::minutes kLatenessAllowed{5};

struct Difference {
  std::string type;  // as docs/gc.md lists them; the runner on another host may know more
  std::string detail;
  std::string field;
  std::optional<Json> desired;  // null for a field that only the other side has
  std::optional<Json> installed;
  std::string object;  // that it is about, where several are compared at once

  [[nodiscard]] bool is_of_the_last_run() const { return type.starts_with("last-run-"); }
};

struct PolicySide {
  std::optional<std::string> config_id;
  std::optional<Fingerprint> config;
  std::optional<Fingerprint> runner;
  Json rules;  // in canonical form
};

struct InstalledSide : PolicySide {
  Time installed_at;
  std::string kubeconfig;
  std::string cluster_uid;
};

struct LastRun {
  std::string job_id;
  JobStatus status = JobStatus::kUnreadable;
  std::optional<Time> started_at;
  std::string config_id;
};

struct PolicySync {
  bool is_in_sync = false;
  bool has_run = false;
  PolicySide desired;
  std::optional<InstalledSide> installed;
  std::optional<bool> was_systemd_examined;  // none if nothing is installed
  std::optional<Time> next_run;
  std::optional<LastRun> last_run;
  std::vector<Difference> drift;
  std::vector<Difference> warnings;
};

// One object of a cluster that carries out a policy.
struct ObjectSync {
  std::string kind;
  std::string namespace_name;
  std::string name;
  PolicySync sync;

  [[nodiscard]] std::string title() const {
    return fmt::format("{} {}{}{}", kind, namespace_name, namespace_name.empty() ? "" : "/", name);
  }
};

struct ClusterSync {
  std::vector<ObjectSync> objects;

  // As if they were one.
  [[nodiscard]] PolicySync merged() const;
};

struct InstallReport {
  Cluster cluster;
  std::vector<Difference> changes;
  bool has_changed = false;
  PolicySync sync;
};

struct UninstallReport {
  std::vector<std::string> removes;
  bool has_changed = false;
};

}  // namespace inforce::gc
