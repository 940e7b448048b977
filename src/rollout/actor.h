// Carries out one action, in the background.
#pragma once

#include <functional>
#include <string>

#include "client/client.h"
#include "rollout/plan.h"

namespace inforce::rollout {

enum class Resource { kRollouts, kDeployments, kReplicaSets };

// What a cache must show before the next decision.
struct Written {
  Resource resource = Resource::kRollouts;
  std::string version;
  std::string deleted_uid;
};

// `may_write` is asked right before each write. A 409 or a 404 means that the observation was out of date.
void act(Client& client, const Action& action, const Observed& observed, const std::function<bool()>& may_write,
         Client::Done<Written> done);

// For the log.
std::string describe(const Action& action);
std::string_view name_of(Action::Kind kind);

}  // namespace inforce::rollout
