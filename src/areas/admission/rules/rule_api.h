// Reads rules and their parameters from a cluster.
#pragma once

#include <string>
#include <vector>

#include "areas/admission/rules/rules.h"
#include "kube/client/collection.h"

namespace inforce::admission {

class RuleApi {
 public:
  static ApiResult<RuleApi> discover(Client& client);

  [[nodiscard]] bool serves(RuleKind kind) const { return !served(kind).version.empty(); }
  [[nodiscard]] std::string api_version(RuleKind kind) const;
  [[nodiscard]] Collection collection(RuleKind kind, const std::string& namespace_name = "") const;
  [[nodiscard]] Request request_for(const RuleName& rule, const RequestOptions& options = {}) const {
    return collection(rule.kind, rule.namespace_name).get(rule.name, options);
  }

  ApiResult<Rule> get(Client& client, const RuleName& rule) const;
  // Leaves our own sentinels out. Empty for a kind that is not served.
  ApiResult<std::vector<Rule>> list(Client& client, RuleKind kind, const std::string& namespace_name = "") const;
  ApiResult<std::vector<Rule>> list_webhook_configurations(Client& client) const;

 private:
  [[nodiscard]] Resource served(RuleKind kind) const;

  // Empty if they are not served.
  std::string policy_version_;
  std::string mutating_policy_version_;
};

// What the binding gives its policy for an object in that namespace; for objects anywhere, if that is empty. A 404 if
// there can be none, as when the cluster doesn't serve their kind.
ApiResult<std::vector<Value>> read_parameters(Client& client, const Rule& policy, const Rule& binding,
                                              const std::string& namespace_name);

// As RuleVersion::parameter_schema.
ApiResult<std::optional<Value>> read_parameter_schema(Client& client, const Rule& policy);

inline bool takes_parameters(const Rule& policy, const Rule& binding) {
  return policy.spec()["paramKind"].is_set() && binding.spec()["paramRef"].is_set();
}

}  // namespace inforce::admission
