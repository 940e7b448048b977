// A cluster's admission rules, with all that they depend on: what `admission check` judges.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "admission/backend.h"
#include "admission/sentinels.h"
#include "client/discovery.h"

namespace inforce::admission {

struct Scene {
  Time time;
  // A kind that can't be listed has its error here, and one that the cluster doesn't serve is empty.
  std::map<RuleKind, ApiResult<std::vector<Rule>>> rules;
  std::vector<LeftOver> left_over;
  ApiResult<Discovery> discovery;
  ApiResult<std::map<std::string, Labels>> namespaces;
  std::map<ServiceName, ApiResult<Backend>> backends;
  std::map<std::string, ApiResult<std::size_t>> parameters;  // how many each binding finds

  // Empty if they can't be listed.
  [[nodiscard]] const std::vector<Rule>& all(RuleKind kind) const;
  [[nodiscard]] const Rule* policy_of(const Rule& binding) const;
};

// Fails only if the cluster can't be reached, or doesn't know us.
ApiResult<Scene> observe_scene(Client& client);

}  // namespace inforce::admission
