// inforce controller
#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "base/async/stop_signals.h"
#include "base/text.h"
#include "check/area_controller.h"
#include "check/cli/cluster_flags.h"
#include "check/cli/output.h"
#include "kube/api/resource.h"
#include "main/commands.h"

namespace inforce::cli {
namespace {

using Controllers = std::vector<const AreaController*>;

struct ManagerFlags {
  std::vector<std::string> names;
  bool installs_crds = false;
  std::string lease_duration = "15s";
  ManagerOptions options;
  std::map<const AreaController*, ControllerSetup> setups;
  ClusterFlags cluster;
};

Controllers controllers_of(Areas areas) {
  Controllers all;
  for (const Area& area : areas) {
    if (area.controller != nullptr) all.push_back(area.controller);
  }
  return all;
}

// In the order of `all`, whose first is the default.
Result<Controllers> choose_controllers(Controllers all, const std::vector<std::string>& lists) {
  if (lists.empty()) return Controllers{all.front()};
  std::vector<std::string> known;
  for (const AreaController* one : all) known.emplace_back(one->name);
  const std::vector<std::string> names = split_lists(lists);
  for (const std::string& name : names) {
    if (!is_among(name, known))
      return fail("--controllers: expected {}, found {}", fmt::join(known, " or "), quote(name));
  }
  std::erase_if(all, [&](const AreaController* one) { return !is_among(one->name, names); });
  return all;
}

Result<ExitCode> run_controllers(ManagerFlags& flags, const Controllers& all) {
  std::string crds;
  for (const AreaController* one : all) crds += flags.setups.at(one).crds_to_print();
  if (!crds.empty()) {
    TRY(print(crds));
    return ExitCode::kInForce;
  }
  const Controllers chosen = TRY(choose_controllers(all, flags.names));
  ManagerOptions& options = flags.options;
  options.lease_name = chosen.front()->lease_name;
  options.lease_duration = TRY(parse_length("--lease-duration", flags.lease_duration, std::chrono::seconds(2)));
  options.log = &print_log_line;
  for (const AreaController* one : chosen) TRY(flags.setups.at(one).read_flags());
  Client& client = *TRY(TRY(flags.cluster.run_context()).connect());
  options.namespace_name = client.namespace_for(options.namespace_name);
  std::vector<MakeController> makers;
  for (const AreaController* one : chosen)
    makers.push_back(TRY(flags.setups.at(one).make(flags.installs_crds, options)));
  const StopSignals signals(client.loop());
  TRY(run_manager(client, options, makers));
  return ExitCode::kInForce;
}

Status manager_rights(const Controllers& all, const RightsQuery& query, Rights& rights) {
  if (query.namespace_name.empty()) return fail("give -n with the controller's namespace");
  const Controllers chosen = TRY(choose_controllers(all, query.controllers));
  const std::string leases = resources::kLeases.full_name();
  rights.push_back({{"create"}, leases, query.namespace_name});
  rights.push_back({{"get", "patch", "update"}, leases, query.namespace_name, std::string(chosen.front()->lease_name)});
  for (const AreaController* one : chosen) TRY(one->rights(query, rights));
  return {};
}

}  // namespace

Command controller_command(Areas areas) {
  const Controllers all = controllers_of(areas);
  const auto declare = [all](Flags& flags) -> Action {
    const auto own = std::make_shared<ManagerFlags>();
    flags.texts("--controllers", "NAMES", own->names, "rollout, retention, or both with a comma between (rollout)");
    flags.toggle("--install-crds", own->installs_crds, "Create their CRDs, unless someone else's is there");
    flags.text("-n,--namespace", "NAME", own->options.namespace_name, "Of its Lease, Secret and Service");
    flags.text("--lease-duration", "TIME", own->lease_duration, "After a crash, another leads this much later (15s)");
    flags.text("--metrics-listen", "HOST:PORT", own->options.metrics_listen,
               "Serve health and metrics over plain HTTP");
    for (const AreaController* one : all) own->setups.emplace(one, one->declare(flags));
    own->cluster.declare(flags);
    return [own, all] { return run_controllers(*own, all); };
  };
  return {"controller", "Run canary releases, retention, or both, until SIGTERM", declare,
          std::bind_front(&manager_rights, all)};
}

}  // namespace inforce::cli
