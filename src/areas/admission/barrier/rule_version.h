// The version of a rule that a barrier is to prove, with all that it depends on.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "areas/admission/rules/rule_api.h"

namespace inforce::admission {

struct RuleVersion {
  Rule rule;
  std::optional<Rule> policy;     // of a binding
  std::vector<Value> parameters;  // of a binding, for the witness
  bool parameters_are_unread = false;
  // Of custom parameters; null if we may not read it. None for a built-in kind.
  std::optional<Value> parameter_schema;
  std::optional<std::vector<Rule>> configurations;  // for a webhook: the cluster's others, if we may list them

  [[nodiscard]] std::string version() const;
  // If so, no older version can be mistaken for it. Never so with parameters, whose loading only a sentinel shows.
  [[nodiscard]] bool is_first_version() const;
};

// A 404 if the rule, or a binding's policy, does not exist.
ApiResult<RuleVersion> read_rule_version(Client& client, const RuleApi& api, const RuleName& rule,
                                         const std::string& witness_namespace);

}  // namespace inforce::admission
