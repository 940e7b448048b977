#include "areas/gc/commands/flags.h"

#include <fmt/format.h>

#include "base/text.h"

namespace inforce::cli {

void GcFlags::declare(Flags& flags, std::string_view command, bool is_remote) {
  const bool is_job = is_among(command, {"plan", "run"});
  const bool is_retention = is_job || command == "retention plan";
  const bool acts = is_among(command, {"run", "policy install", "policy uninstall"});
  const bool is_distribution = command == "memory-distribution";
  flags.text("--policy", "FILE", policy, "The policy (inforce-gc.yaml)");
  if (acts || is_job)
    flags.toggle("--confirm", is_confirmed, acts ? "Act; otherwise only the plan is shown" : "No effect");
  flags.toggle("--full", is_full, "Show everything, however long");
  flags.text("-o,--output", "FORMAT", format, "table or json");
  if (is_distribution) flags.text("--limit", "N", limit, "Show this many rows of each list (8)");
  if (command == "status") flags.text("--job-id", "ID", job_id, "Show this job, not the last");
  if (is_retention || command == "policy install")
    flags.text("--cluster-uid", "UID", cluster_uid, "Refuse any cluster whose kube-system has another UID");
  if (is_retention) {
    flags.text("--limit", "N", limit, "Select at most this many for each rule");
    flags.text("--why", "[NAMESPACE/]NAME", why, "Say why this object stays or goes");
    flags.toggle("--retention-only", is_retention_only, "Leave memory alone");
  }
  if (is_job) {
    flags.toggle("--memory-pressure-only", is_memory_only, "Only reclaim memory, and delete nothing");
    flags.text("--rate", "N", rate, "Deletions a second, not the policy's; 0 lifts the bound");
    flags.text("--job-id", "ID", job_id, "The name for the job");
    flags.toggle("--from-timer", is_from_timer, "Mark the job as the installed timer's");
  }
  const bool is_plan = is_among(command, {"plan", "retention plan"});
  const bool is_status = is_among(command, {"status", "policy status"});
  if (!is_remote && (is_plan || is_status || command == "run")) {
    flags.heading("In the cluster");
    if (command == "run")
      flags.text("--record-configmap", "NAME", record_config_map, "Keep the last 10 records in it too");
    if (is_plan) flags.toggle("--in-cluster", target.is_asked_for, "Go by the cluster's retention resources");
    if (is_status) flags.toggle("--in-cluster", target.is_asked_for, "Ask the cluster, and no host");
    if (is_status) flags.text("--cronjob", "NS/NAME", target.cron_job, "Likewise, about this CronJob");
    if (is_plan)
      flags.text("-n,--namespace", "NAME", target.namespace_name, "With retention resources: plan for this one alone");
    if (command == "policy status")
      flags.text("-n,--namespace", "NAME", target.namespace_name, "Of a RetentionPolicy that names none");
  }
  flags.heading("Hosts");
  flags.text("--root", "DIR", root, "Keep all files below DIR, and leave systemd alone; a run still deletes");
  if (is_job || is_distribution)
    flags.text("--cgroup-root", "DIR", cgroup_root, "The cgroup tree (/sys/fs/cgroup, below --root)");
  flags.text("--runner", "FILE", runner, "The build of inforce to install or to run remotely");
  if (is_remote) flags.text("--ssh-config", "FILE", ssh_config, "For ssh's -F");
  flags.text("--policy-name", "NAME", policy_name, "With --policy -, the file name to show in errors");
  flags.refuse_repeats([this, acts] { return acts || is_confirmed; });
  cluster.declare(flags);
}

std::vector<std::pair<std::string, std::string>> GcFlags::given() const {
  std::vector<std::pair<std::string, std::string>> all{{"--limit", limit},
                                                       {"--why", why},
                                                       {"--rate", rate},
                                                       {"--job-id", job_id},
                                                       {"--cluster-uid", cluster_uid},
                                                       {"--cgroup-root", cgroup_root}};
  std::erase_if(all, [](const auto& flag) { return flag.second.empty(); });
  for (const auto& [name, is_on] : {std::pair("--confirm", is_confirmed),
                                    {"--retention-only", is_retention_only},
                                    {"--memory-pressure-only", is_memory_only},
                                    {"--from-timer", is_from_timer}}) {
    if (is_on) all.emplace_back(name, "");
  }
  return all;
}

Status GcFlags::check() const {
  if (is_confirmed && !why.empty()) return fail("--why only asks, so it does not go with --confirm");
  if (is_retention_only && is_memory_only) return fail("give only one of --retention-only and --memory-pressure-only");
  return {};
}

std::vector<std::string> GcFlags::to_arguments() const {
  std::vector<std::string> all = cluster.to_arguments();
  for (const auto& [name, value] : given()) all.push_back(value.empty() ? name : fmt::format("{}={}", name, value));
  if (!root.empty()) all.push_back("--root=" + root);
  if (is_full) all.emplace_back("--full");
  all.push_back("--output=" + format);
  return all;
}

}  // namespace inforce::cli
