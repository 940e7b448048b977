// The version of a rule that a barrier is to prove, with all that it depends on. No I/O.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "areas/admission/rules/rule_api.h"

namespace inforce::admission {

struct Parameters {
  std::vector<Value> objects;
  std::string namespace_name;  // the only one that was read, if the binding takes them from each request's
  bool are_unread = false;
  // Of custom parameters; null if we may not read it. None for a built-in kind.
  std::optional<Value> schema;
};

struct RuleVersion {
  Rule rule;
  std::optional<Rule> policy;  // of a binding
  Parameters parameters;       // of a binding
  // All the cluster's webhook configurations and mutating policies. Null if we may not list them.
  std::shared_ptr<const std::vector<Rule>> neighbours;
  std::vector<std::string> additions;  // what a cloud or an operator has added to it
  std::string why_not_stored;          // empty if it is stored as declared
  bool is_missing = false;             // it does not exist, or its policy doesn't
  bool is_declared = false;            // by a file, so that no other version is awaited

  [[nodiscard]] RuleKind kind() const { return rule.id.kind; }
  [[nodiscard]] bool lacks_parameters() const {
    return policy && takes_parameters(*policy, rule) && parameters.objects.empty() && !parameters.are_unread;
  }
  [[nodiscard]] std::string version() const;
  // If so, no older version can be mistaken for it. Never so with parameters, whose loading only a sentinel shows.
  [[nodiscard]] bool is_first_version() const;
};

// The rules that one barrier proves. Others refer to them by their place in `rules`.
struct Release {
  std::vector<RuleVersion> rules;
  // Those in the files that declare no Pod Security level. Rules select by their labels.
  std::vector<RuleVersion> namespaces;

  [[nodiscard]] std::string version() const;
  [[nodiscard]] bool is_stored() const;
  // For a policy, whether it holds one of its bindings.
  [[nodiscard]] bool holds(const RuleName& name) const;
  // The rule's name and a colon, where there are several to tell apart.
  [[nodiscard]] std::string lead_for(std::size_t rule) const;
};

}  // namespace inforce::admission
