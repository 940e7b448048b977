// What a person can tell a release.
#pragma once

#include <string>

#include "kube/client/client.h"

namespace inforce::rollout {

enum class Order { kApprove, kPause, kResume, kAbort };

// Returns what was done, in words. An approval or an abort never lands on another step or release than the one it saw.
Result<std::string> steer(Client& client, const std::string& namespace_name, const std::string& name, Order order);

}  // namespace inforce::rollout
