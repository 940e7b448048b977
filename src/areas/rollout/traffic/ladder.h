// How far it is proved that the proxies go by the routes as they stand. No I/O.
#pragma once

#include "areas/rollout/api/step_status.h"
#include "areas/rollout/traffic/state.h"

namespace inforce::rollout {

struct Proof {
  Rung rung = Rung::kDeclared;
  std::string lacks;   // for the next rung; "" if there is no other to be had
  std::string remark;  // why that is not `loaded`
};

// Of the routes that have a claim.
Proof climb(const Traffic& traffic);

// Whether requests go as the routes say. With no witness, that is taken to be so after the grace period.
bool is_proved(const Traffic& traffic);
// And whether those that were sent before have had the grace period to end.
bool is_drained(const Traffic& traffic);

}  // namespace inforce::rollout
