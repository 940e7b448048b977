// `inforce controller`: the rollout controller and its webhook, under a manager.
#pragma once

#include <string>

#include "areas/rollout/controller/options.h"
#include "areas/rollout/install/install.h"
#include "kube/runtime/manager.h"

namespace inforce::rollout {

struct ControllerOptions {
  Registration registration;
  bool installs_crds = false;
  std::string listen;
  std::string metrics_listen;  // empty: only beside the webhook
  std::chrono::seconds lease_duration{};
  std::chrono::seconds certificate_lifetime{};
  ReleaseOptions releases;
  Log log;
};

// Runs until the loop is interrupted. Fails if it can't start, or once Kruise's controller runs too.
Status run_controller(Client& client, const ControllerOptions& options);

}  // namespace inforce::rollout
