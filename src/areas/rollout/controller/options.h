// What the operator's flags tell the controller.
#pragma once

#include "areas/rollout/analysis/prometheus.h"
#include "areas/rollout/api/spec.h"
#include "areas/rollout/traffic/proxies.h"

namespace inforce::rollout {

struct ReleaseOptions {
  Settings defaults;  // for a Rollout that doesn't say
  Proxies proxies;
  Prometheuses prometheuses;
};

}  // namespace inforce::rollout
