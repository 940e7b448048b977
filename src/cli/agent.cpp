// inforce agent
#include "base/stop_signals.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/report_flags.h"
#include "daemon/agent_daemon.h"

namespace inforce::cli {
namespace {

struct AgentFlags {
  AgentOptions options;
  std::string grace = "30s";
  std::string interval = "2m";
  std::string ignore_file;
  ClusterFlags cluster;
};

Result<ExitCode> run(AgentFlags& flags) {
  AgentOptions& options = flags.options;
  options.patrol.grace = TRY(parse_length("--grace", flags.grace, std::chrono::seconds(1)));
  options.interval = TRY(parse_length("--interval", flags.interval, std::chrono::seconds(1)));
  options.patrol.ignores = TRY(load_ignores(flags.ignore_file));
  options.patrol.log = &print_log_line;
  Client& client = *TRY(TRY(flags.cluster.surroundings()).connect());
  const StopSignals signals(client.loop());
  TRY(run_agent(client, options));
  return ExitCode::kInForce;
}

}  // namespace

Command agent_command() {
  return {
      "", "agent", "Keep watch on one node's limits, until SIGTERM", [](Flags& flags) -> Action {
        const auto own = std::make_shared<AgentFlags>();
        limits::PatrolOptions& patrol = own->options.patrol;
        flags.text("--node", "NODE", patrol.node, "The node that it runs on", true);
        flags.toggle("--repair", patrol.repairs, "Write the declared limits to the kernel; otherwise it only reads");
        flags.text("--grace", "TIME", own->grace, "How long drift must last before it counts (30s)");
        flags.text("--interval", "TIME", own->interval, "Between checks, while no pod changes (2m)");
        flags.text("--ignore", "FILE", own->ignore_file, "Leave alone the findings that this file lists");
        flags.text("--metrics-listen", "HOST:PORT", own->options.metrics_listen,
                   "Serve health and metrics over plain HTTP");
        flags.heading("The node");
        flags.text("--cgroup-root", "DIR", patrol.paths.cgroup_root, "Its cgroup tree (/sys/fs/cgroup)");
        flags.text("--systemd-socket", "PATH", patrol.paths.systemd_socket,
                   "Where systemd listens (/run/systemd/private)");
        flags.text("--kubelet-config", "FILE", patrol.kubelet_files.config,
                   "The kubelet's configuration file, in place of its /configz");
        flags.text("--kubelet-config-dir", "DIR", patrol.kubelet_files.drop_ins, "The folder of that file's drop-ins");
        flags.refuse_repeats([own] { return own->options.patrol.repairs; });
        own->cluster.declare(flags);
        return [own] { return run(*own); };
      }};
}

}  // namespace inforce::cli
