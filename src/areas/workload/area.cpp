#include "areas/workload/area.h"

#include <memory>

#include "areas/workload/check.h"
#include "areas/workload/checks.h"
#include "check/cli/check_command.h"
#include "kube/api/resource.h"

namespace inforce::workload {
namespace {

struct WorkloadFlags {
  bool reads_secrets = false;
  std::string deadline = "10m";
};

MakeTask declare_check(cli::Flags& flags) {
  const auto own = std::make_shared<WorkloadFlags>();
  flags.heading("Workloads");
  flags.toggle("--secrets", own->reads_secrets, "Look at Secrets too, by their metadata alone");
  flags.text("--workload-deadline", "TIME", own->deadline, "For those with no progressDeadlineSeconds (10m)");
  return [own]() -> Result<CheckTask> {
    const CheckOptions options{own->reads_secrets,
                               TRY(cli::parse_length("--workload-deadline", own->deadline, std::chrono::seconds(1)))};
    const auto run = [options, memory = std::make_shared<ConfigMemory>()](const Scope& scope, const RunContext& context,
                                                                          Report& report) {
      return check(options, scope, context, *memory, report);
    };
    return CheckTask{.run = run,
                     .is_asked_for = options.reads_secrets,
                     .is_strict_by_name = true,
                     .pods = CheckTask::Pods::kMayList};
  };
}

MakeTask declare_check_alone(cli::Flags& flags, cli::ScopeFlags& scope) {
  scope.declare(flags, "objects");
  return declare_check(flags);
}

Status check_rights(const RightsQuery& query, Rights& rights) {
  using namespace resources;
  for (const Resource& resource : {kPods, kDeployments, kStatefulSets, kDaemonSets, kCronJobs, kEvents, kConfigMaps,
                                   kAutoscalers, kServices, kDisruptionBudgets, kNetworkPolicies})
    rights.push_back({{"list"}, resource.full_name(), query.namespace_name});
  if (query.reads_secrets) rights.push_back({{"list"}, kSecrets.full_name(), query.namespace_name});
  rights.push_back({{"list"}, kNodes.full_name()});
  rights.push_back({{"get"}, kNamespaces.full_name(), query.namespace_name});
  return {};
}

std::vector<cli::Command> commands(Areas areas) {
  return {{"workload", "Workloads and what surrounds them, against their pods"},
          {"workload check", "Find stale configuration, missing pods, stuck autoscalers and more",
           cli::check_of_one_area(areas, "workload", &declare_check_alone), &check_rights}};
}

}  // namespace

Area area() { return {"workload", Area::Reads::kNamespaces, &checks, &declare_check, &check_rights, &commands}; }

}  // namespace inforce::workload
