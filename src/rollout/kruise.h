// What there is of Kruise Rollout in a cluster.
#pragma once

#include <string>
#include <vector>

#include "client/client.h"

namespace inforce::rollout {

// On a Deployment that Kruise has in mid-release.
inline constexpr std::string_view kKruiseInProgress = "rollouts.kruise.io/in-progressing";

// The sign that its controller runs, and how to stop it; else "".
ApiResult<std::string> why_kruise_runs(Client& client);

// The paths of its webhook configurations, which refuse writes once its controller is gone.
ApiResult<std::vector<std::string>> kruise_webhooks(Client& client);

}  // namespace inforce::rollout
