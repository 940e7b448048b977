#include "areas/gc/area.h"

#include <memory>

#include "areas/gc/check.h"
#include "areas/gc/checks.h"
#include "areas/gc/commands/commands.h"
#include "areas/gc/rights.h"

namespace inforce::gc {
namespace {

MakeTask declare_check(cli::Flags& flags) {
  const auto own = std::make_shared<CheckOptions>();
  flags.heading("Retention");
  flags.text("--policy", "FILE", own->policy, "See that this is in force on its nodes, or else here");
  flags.text("--root", "DIR", own->root, "Where it was installed with --root");
  flags.text("--ssh-config", "FILE", own->ssh_config, "For ssh's -F");
  return [own] {
    const auto run = [own](const Scope& /*scope*/, const RunContext& /*context*/, Report& report) {
      return check(*own, report);
    };
    return CheckTask{.run = run, .is_asked_for = !own->policy.empty(), .files = {own->policy}};
  };
}

// Each can be run here, or on a node.
void add_host_commands(bool is_remote, std::vector<cli::Command>& all) {
  const std::string group = is_remote ? "gc remote " : "gc ";
  const auto add = [&](const std::string& words, const std::string& summary, AddRights rights) {
    const cli::Declare declare = cli::declare_gc(words, is_remote);
    all.push_back({group + words, summary, declare, rights});
  };
  all.push_back({group + "retention", "Finished runs and Jobs, against the policy's rules"});
  add("retention plan", "Show what would be deleted, and why the rest stays", &plan_rights);
  add("plan", "Show what would be deleted, and what memory would be reclaimed", &plan_rights);
  add("run", "Delete and reclaim, and write a job record; without --confirm, only plan", &run_rights);
  add("status", "Show the last job's record", &host_rights);
  all.push_back({group + "policy", "The policy that a host's timer runs"});
  add("policy status", "Compare the installed policy with the file", &host_rights);
  add("policy install", "Install the policy with a timer; shows its plan first", &run_rights);
  add("policy uninstall", "Remove the policy and its timer; shows its plan first", &host_rights);
  add("memory-distribution", "Show where the host's memory is", &distribution_rights);
}

std::vector<cli::Command> commands(Areas /*areas*/) {
  std::vector<cli::Command> all{{"gc", "Retention and memory policy, here or on a node"}};
  add_host_commands(false, all);
  all.push_back({.words = "gc remote",
                 .summary = "Run one of these over ssh, as `gc remote NODE COMMAND`",
                 .group_argument = "NODE"});
  add_host_commands(true, all);
  return all;
}

}  // namespace

Area area() { return {"gc", Area::Reads::kHosts, &checks, &declare_check, &host_rights, &commands}; }

}  // namespace inforce::gc
