// Takes back all that the controller has put on a cluster, once it has stopped. The Rollouts and their CRD stay.
#pragma once

#include "kube/client/client.h"

namespace inforce::rollout {

struct Removal {
  std::string description;
  Request request;
  bool is_optional = false;        // what it removes does nothing by then, and an older role doesn't allow it
  bool holds_up_the_rest = false;  // if it fails
};

// In order. `namespace_name` is the controller's namespace. Fails if the webhook is that of a controller in another.
Result<std::vector<Removal>> plan_uninstall(Client& client, const std::string& namespace_name);

// Waits for the controller to stop, then plans and acts until nothing is left. It can be cut off, and run again.
Status uninstall(Client& client, const std::string& namespace_name, Duration timeout,
                 const std::function<void(const std::string&)>& tell);

}  // namespace inforce::rollout
