// Kruise's labels on canaries, which say what release and what step each is of. No I/O.
#pragma once

#include <optional>

#include "areas/rollout/plan/action.h"

namespace inforce::rollout {

// A pod that takes another's place fills the batch that is short.
std::optional<LabelPod> next_label(const Roles& roles, const RolloutStatus& status);

}  // namespace inforce::rollout
