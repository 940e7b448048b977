// Moves a cluster's Rollouts over from Kruise, where they are stored.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "kube/client/client.h"

namespace inforce::rollout {

struct Preflight {
  struct Obstacle {
    std::string object;
    std::string reason;
  };

  std::size_t rollouts = 0;
  std::vector<Obstacle> obstacles;
  std::vector<std::string> steps;  // none if it is all done
};

// Only reads.
Result<Preflight> preflight(Client& client);

// Does what the obstacles leave possible, and returns what is then left. It can be cut off anywhere, and run again.
Result<Preflight> take_over(Client& client, const std::function<void(const std::string&)>& tell);

}  // namespace inforce::rollout
