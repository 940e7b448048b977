// What the tests in and below this folder share.
#pragma once

#include "areas/gc/host/sync.h"
#include "areas/gc/plan/retention.h"
#include "areas/gc/policy/canonical.h"
#include "areas/gc/results/stored_form.h"
#include "support.h"

namespace inforce::gc {

inline constexpr Time kNow{std::chrono::days(20'000)};

inline constexpr const char* kEverything = R"(version: 1
configId: a
cluster: {uid: u}
retention:
- {name: b, namespaces: [y1, x], selector: a=b, resource: c, minAgeHours: 0.5, failedMinAgeHours: 2, maxPerGroup: 4,
   requireAnnotations: {d: true}, finished: {condition: Done, succeeded: [True]}}
memory: {targetAvailable: 1Gi, reclaim: [{cgroup: a/b, max: 1Mi}]}
)";

}  // namespace inforce::gc
