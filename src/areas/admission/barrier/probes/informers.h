// An API server learns of each kind through an informer, which delivers that kind's changes in order. So one sign of a
// later change vouches for any number of rules. This works out which signs a release needs. No I/O.
#pragma once

#include <string>
#include <vector>

#include "areas/admission/barrier/release/rule_version.h"

namespace inforce::admission {

struct ObjectVersion {
  std::string uid;
  std::string resource_version;

  static ObjectVersion of(const Value& object);
  // Whether it is that version of the object, or a later one.
  [[nodiscard]] bool reaches(const ObjectVersion& other) const;
};

struct Informer {
  RuleKind sentinel_kind;          // of webhooks, or of a binding
  std::vector<std::size_t> rules;  // that depend on it

  // A sentinel policy is handed its parameters by the same informer that serves other policies and the server's own
  // plugins. So it can say which version of a parameter, a quota, a limit range or a namespace that one holds.
  Value param_kind;
  Value param_ref;
  std::vector<ObjectVersion> parameters;
  bool forbids_other_parameters = false;  // so that one that was deleted is seen to be gone

  // With no sentinel, the next best is the cache that the informer is fed from.
  std::vector<std::pair<RuleName, ObjectVersion>> cached;
  bool is_optional = false;  // its rules have other evidence

  [[nodiscard]] bool holds_parameters(const std::vector<ObjectVersion>& seen) const;
};

std::vector<Informer> informers_of(const Release& release);

}  // namespace inforce::admission
