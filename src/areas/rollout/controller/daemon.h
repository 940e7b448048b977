// The rollout controller and its webhook, under a manager.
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
  std::chrono::seconds certificate_lifetime{};
  ReleaseOptions releases;
};

// Gives the manager the webhook's part of its options. The controller fails once Kruise's runs too.
MakeController add_releases(const ControllerOptions& options, ManagerOptions& of_manager);

}  // namespace inforce::rollout
