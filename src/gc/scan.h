// Reads what a policy's rules are about from a cluster.
#pragma once

#include <string>
#include <vector>

#include "client/discovery.h"
#include "gc/retention.h"

namespace inforce::gc {

struct Cluster {
  std::string server;
  std::string uid;  // of kube-system; empty if we may not read it and none is pinned
};

// Fails if it is not the one that each of `pins` names. Empty ones name none.
Result<Cluster> identify_cluster(Client& client, const std::vector<std::string>& pins);

struct Scan {
  Time time;
  Discovery discovery;
  std::vector<ApiResource> resources;  // one for each rule
  std::vector<RulePlan> plans;
  std::vector<std::vector<std::string>> warnings;
};

// Fails unless every list is whole. Each object is read once, so that all rules judge the same version of it.
Result<Scan> scan(Client& client, const Policy& policy, std::optional<std::size_t> limit);

std::string full_name_of(const ApiResource& resource);

// Only `metadata` is fetched. `visit` may see an object twice, if a list expires and starts again.
ApiResult<void> for_each_metadata(Client& client, const ApiResource& resource, const std::string& namespace_name,
                                  const std::function<void(const Node& metadata)>& visit);

}  // namespace inforce::gc
