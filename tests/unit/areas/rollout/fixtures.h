// What the tests in and below this folder share.
#pragma once

#include "areas/rollout/api/fingerprint.h"
#include "areas/rollout/check/step_comparison.h"
#include "areas/rollout/plan/plan.h"
#include "areas/rollout/plan/steps.h"
#include "areas/rollout/webhook/guard.h"
#include "kube/api/object.h"
#include "support.h"

namespace inforce::rollout {

inline IntOrPercent amount(std::string_view text) { return IntOrPercent::parse(text).value(); }

// As the first release stored them.
inline constexpr const char* kHoldVersion1 =
    R"({"version":1,"id":"u-3","generation":3,"from":"f","stable":"web-1","wasEmpty":false,)"
    R"("writtenOver":"7","spec":{"paused":true,)"
    R"("revisionHistoryLimit":2,"strategy":{"type":"RollingUpdate","rollingUpdate":{"maxSurge":6,"maxUnavailable":"10%"}}}})";

inline Value held() {
  Value workload = yaml(
      "{metadata: {resourceVersion: '9', labels: {inforce.dev/managed: 'true'}}, spec: {paused: true, "
      "revisionHistoryLimit: 2147483647, strategy: {type: Recreate}}}");
  workload.ensure("metadata").ensure("annotations").set(kHoldAnnotation, kHoldVersion1);
  return workload;
}

}  // namespace inforce::rollout
