// Reads the pods that a command is about.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "api/pod.h"
#include "api/pod_scope.h"
#include "client/client.h"

namespace inforce {

using PodsByNode = std::map<std::string, std::vector<Pod>>;

struct PodListing {
  bool keep_labels = false;
  std::function<bool(const Pod&)> keep;  // sees every pod, so it can also show progress
};

// Pods that have no node yet are left out. A pod that the scope names and that doesn't exist is a 404.
ApiResult<PodsByNode> list_pods(Client& client, const PodScope& scope, const PodListing& listing);

}  // namespace inforce
