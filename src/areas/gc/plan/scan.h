// Reads what a policy's rules are about from a cluster.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "areas/gc/plan/relatives.h"
#include "areas/gc/plan/retention.h"
#include "areas/gc/results/job_record.h"
#include "kube/client/discovery.h"

namespace inforce::gc {

// Fails if it is not the one that each of `pins` names. Empty ones name none.
Result<Cluster> identify_cluster(Client& client, const std::vector<std::string>& pins);

// What a rule could not look at, in the namespaces where it has something to delete.
struct BlindSpots {
  std::vector<std::string> unseen;       // the failures, in words. Nothing goes in their namespaces
  std::set<std::string> missing_rights;  // such as "list secrets in ci"
};

struct Scan {
  Time time;
  std::unique_ptr<Catalog> catalog;
  std::vector<ApiResource> resources;  // one for each rule, like the next three
  std::vector<RulePlan> plans;
  std::vector<std::vector<std::string>> warnings;
  std::vector<BlindSpots> blind_spots;
  std::map<std::string, Relatives> relatives;  // by namespace
};

// Fails unless every list is whole. Each object is read once, so that all rules judge the same version of it.
Result<Scan> scan(Client& client, const Policy& policy, std::optional<std::size_t> limit);

// Likewise, for rules that are all known to be about that namespace alone.
Result<Scan> scan_namespace(Client& client, const Discovery& discovery, const Policy& policy,
                            const std::string& namespace_name, std::optional<std::size_t> limit);

// Only `metadata` is fetched. `visit` may see an object twice, if a list expires and starts again.
ApiResult<void> for_each_metadata(Client& client, const ApiResource& resource, const std::string& namespace_name,
                                  const std::function<void(const Value& metadata)>& visit);

}  // namespace inforce::gc
