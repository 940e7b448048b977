// What the webhook makes of an update to a Service or an HTTPRoute that a release has claimed. No I/O.
#pragma once

#include <string>
#include <vector>

#include "areas/rollout/traffic/claim.h"

namespace inforce::rollout {

// The JSON patch that lays those claims over what was sent, which is taken for its owner's latest word. With none, it
// takes off what the earlier claims had added.
Result<std::string> patch_for_claims(std::string_view kind, const Value& stored, const Value& sent,
                                     const std::vector<Claim>& claims);

}  // namespace inforce::rollout
