#pragma once

#include "areas/rollout/commands/orders.h"
#include "check/area.h"
#include "check/area_controller.h"

namespace inforce::cli {

Action declare_rollout_simulate(Flags& flags);
Action declare_rollout_status(Flags& flags);
Action declare_rollout_wait(Flags& flags);
Action declare_rollout_takeover(Flags& flags);
Action declare_rollout_uninstall(Flags& flags);
Declare declare_rollout_order(rollout::Order order);
ControllerSetup declare_controller(Flags& flags);

}  // namespace inforce::cli
