#include "cli/gc_flags.h"

#include <fmt/format.h>

#include <map>

#include "base/text.h"

namespace inforce::cli {

void GcFlags::declare(Flags& flags) {
  flags.texts("COMMAND", "", words,
              "[remote NODE], then one of:\n"
              "  retention plan       what would be deleted, and why the rest stays\n"
              "  plan                 the same, and what memory would be reclaimed\n"
              "  run --confirm        do both, and write a job record\n"
              "  status               the last job's record\n"
              "  policy status        the installed policy against the file\n"
              "  policy install       install it with a timer; needs --confirm\n"
              "  policy uninstall     remove it; needs --confirm\n"
              "  memory-distribution  where the host's memory is");
  flags.text("--policy", "FILE", policy, "The policy (inforce-gc.yaml)");
  flags.toggle("--confirm", is_confirmed, "Act; otherwise only the plan is shown");
  flags.toggle("--full", is_full, "Show everything, however long");
  flags.text("-o,--output", "FORMAT", format, "table or json");
  flags.heading("Plans and runs");
  flags.text("--limit", "N", limit, "Select at most this many for each rule");
  flags.text("--why", "[NAMESPACE/]NAME", why, "Say why this object stays or goes");
  flags.text("--rate", "N", rate, "Deletions a second, not the policy's; 0 lifts the bound");
  flags.toggle("--retention-only", is_retention_only, "Leave memory alone");
  flags.toggle("--memory-pressure-only", is_memory_only, "Delete nothing");
  flags.text("--job-id", "ID", job_id, "The job to show, or the name for a new one");
  flags.text("--cluster-uid", "UID", cluster_uid, "Refuse any cluster whose kube-system has another UID");
  flags.toggle("--from-timer", is_from_timer, "Mark the job as the installed timer's");
  flags.heading("Hosts");
  flags.text("--root", "DIR", root, "Keep all files below DIR, and leave systemd alone");
  flags.text("--cgroup-root", "DIR", cgroup_root, "The cgroup tree (/sys/fs/cgroup, below --root)");
  flags.text("--runner", "FILE", runner, "The build of inforce to install or to run remotely");
  flags.text("--ssh-config", "FILE", ssh_config, "For ssh's -F");
  flags.text("--policy-name", "NAME", policy_name, "What errors call a policy from standard input");
  flags.refuse_repeats(
      [this] { return is_confirmed || (!words.empty() && is_among(words.back(), {"run", "install", "uninstall"})); });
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

Status GcFlags::check(const std::string& command, bool is_remote) const {
  const std::vector<std::string> of_a_run{"--limit",
                                          "--why",
                                          "--rate",
                                          "--job-id",
                                          "--cluster-uid",
                                          "--cgroup-root",
                                          "--confirm",
                                          "--retention-only",
                                          "--memory-pressure-only",
                                          "--from-timer"};
  const std::map<std::string, std::vector<std::string>> takes{
      {"retention plan", {"--limit", "--why", "--cluster-uid", "--retention-only"}},
      {"plan", of_a_run},
      {"run", of_a_run},
      {"status", {"--job-id"}},
      {"policy status", {}},
      {"policy install", {"--confirm", "--cluster-uid"}},
      {"policy uninstall", {"--confirm"}},
      {"memory-distribution", {"--limit", "--cgroup-root"}}};
  if (!takes.contains(command))
    return fail("inforce gc {}; see `inforce gc --help`",
                command.empty() ? "needs a command" : "has no command " + quote(command));
  for (const auto& [name, value] : given()) {
    if (!is_among(name, takes.at(command))) return fail("{} does not go with `gc {}`", name, command);
  }
  if (is_confirmed && !why.empty()) return fail("--why only asks, so it does not go with --confirm");
  if (is_retention_only && is_memory_only) return fail("give only one of --retention-only and --memory-pressure-only");
  if (!ssh_config.empty() && !is_remote) return fail("--ssh-config goes with `gc remote NODE`");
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
