// Carries out one action, in the background.
#pragma once

#include <functional>
#include <string>

#include "areas/rollout/plan/plan.h"
#include "kube/client/client.h"

namespace inforce::rollout {

enum class CacheName { kRollouts, kWorkloads, kReplicaSets, kPods, kServices, kHttpRoutes, kIngresses };

// What a cache must show before the next decision.
struct Written {
  CacheName resource = CacheName::kRollouts;
  std::string version;  // after the write; of a pod, before it
  std::string uid;      // of a pod, or of an object that has left its watch
};

// `may_write` is asked right before each write. A 409 or a 404 means that the observation was out of date.
void act(Client& client, const Decision& decision, const Observed& observed, const std::function<bool()>& may_write,
         Client::Done<Written> done);

// For the log.
std::string describe(const Decision& decision);

}  // namespace inforce::rollout
