// `inforce controller`: wires the webhook, its certificate, the election and the rollout controller together.
#pragma once

#include <functional>
#include <string>

#include "client/client.h"
#include "rollout/install.h"

namespace inforce {

struct ControllerOptions {
  rollout::Registration registration;
  bool installs_crds = false;
  std::string listen;
  std::string metrics_listen;  // empty: only beside the webhook
  std::chrono::seconds lease_duration{};
  std::chrono::seconds certificate_lifetime{};
  std::function<void(std::string_view level, const std::string& message)> log;
};

// Runs until the loop is interrupted. Fails if it can't start, or once Kruise's controller runs too.
Status run_controller(Client& client, const ControllerOptions& options);

}  // namespace inforce
