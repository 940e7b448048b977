// A cluster's admission rules, with all that they depend on: what `admission check` judges.
#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "areas/admission/rules/backend.h"
#include "areas/admission/rules/counters.h"
#include "areas/admission/sentinels/sentinels.h"
#include "kube/client/discovery.h"

namespace inforce::admission {

struct ClusterState {
  Time time;
  // A kind that can't be listed has its error here, and one that the cluster doesn't serve is empty. Of the
  // namespaces it holds those that speak of Pod Security. Limit ranges are sorted by namespace.
  std::map<RuleKind, ApiResult<std::vector<Rule>>> rules;
  std::vector<LeftOver> left_over;
  ApiResult<Discovery> discovery;
  ApiResult<std::map<std::string, Labels>> namespaces;
  std::map<ServiceName, ApiResult<Backend>> backends;
  // For each binding, the namespaces of those that it finds.
  std::map<RuleName, ApiResult<std::set<std::string>>> parameters;
  ApiResult<Counters> counters;
  std::optional<Counters> earlier_counters;  // of the same server, if these showed a failure

  // Empty if they can't be listed.
  [[nodiscard]] const std::vector<Rule>& all(RuleKind kind) const;
  [[nodiscard]] std::span<const Rule> limit_ranges_in(const std::string& namespace_name) const;
  [[nodiscard]] const Rule* policy_of(const Rule& binding) const;
  [[nodiscard]] bool is_bound(const Rule& policy) const;
};

// Fails only if the cluster can't be reached, or doesn't know us. The built-in kinds are read in that namespace, or in
// all if it is empty.
ApiResult<ClusterState> observe_cluster(Client& client, const std::string& namespace_name);

}  // namespace inforce::admission
