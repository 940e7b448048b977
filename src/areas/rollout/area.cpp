#include "areas/rollout/area.h"

#include "areas/rollout/check/run.h"
#include "areas/rollout/checks.h"
#include "areas/rollout/commands/commands.h"
#include "areas/rollout/install/install.h"
#include "areas/rollout/rights.h"
#include "check/cli/check_command.h"

namespace inforce::rollout {
namespace {

MakeTask declare_check(cli::Flags& /*flags*/) {
  return [] { return CheckTask{.run = &check}; };
}

MakeTask declare_check_alone(cli::Flags& flags, cli::ScopeFlags& scope) {
  scope.declare(flags, "Rollouts");
  return declare_check(flags);
}

std::vector<cli::Command> commands(Areas areas) {
  return {
      {"rollout", "Canary releases, against their steps"},
      {"rollout status", "Show a release, step by step", &cli::declare_rollout_status, &status_rights},
      {"rollout wait", "Wait until every pod has the template, as a Helm hook does", &cli::declare_rollout_wait,
       &wait_rights},
      {"rollout approve", "Let a paused step go on to the next", cli::declare_rollout_order(Order::kApprove),
       &decision_rights},
      {"rollout promote", "Skip the remaining steps", cli::declare_rollout_order(Order::kPromote), &decision_rights},
      {"rollout pause", "Take no further step, and keep the split", cli::declare_rollout_order(Order::kPause),
       &pause_rights},
      {"rollout resume", "Undo a pause", cli::declare_rollout_order(Order::kResume), &pause_rights},
      {"rollout abort", "Hold every pod on stable until the template changes",
       cli::declare_rollout_order(Order::kAbort), &decision_rights},
      {"rollout retry", "Start an aborted release again", cli::declare_rollout_order(Order::kRetry), &restore_rights},
      {"rollout undo", "Go back to a version that was stable, with no steps", cli::declare_rollout_order(Order::kUndo),
       &restore_rights},
      {"rollout dismiss", "Accept that an abort has put a DaemonSet's stable template back",
       cli::declare_rollout_order(Order::kDismiss), &decision_rights},
      {"rollout simulate", "Show each step's split from manifests, with no cluster", &cli::declare_rollout_simulate,
       &no_rights},
      {"rollout check", "Compare releases with their steps, under any controller",
       cli::check_of_one_area(areas, "rollout", &declare_check_alone), &check_rights},
      {"rollout takeover", "Move over from Kruise Rollout; shows its plan first", &cli::declare_rollout_takeover,
       &takeover_rights},
      {"rollout uninstall", "Hand every workload back once the controller is gone; shows its plan first",
       &cli::declare_rollout_uninstall, &uninstall_rights},
  };
}

}  // namespace

Area area() {
  static constexpr AreaController kController{"rollout", kLeaseName, &cli::declare_controller, &controller_rights};
  return {"rollout", Area::Reads::kNamespaces, &checks, &declare_check, &check_rights, &commands, &kController};
}

}  // namespace inforce::rollout
