// The rule that a user's files declare, and whether it is the one that is stored.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "areas/admission/barrier/rule_version.h"
#include "kube/api/manifests.h"

namespace inforce::admission {

std::optional<RuleKind> rule_kind_of(const Manifest& manifest);

// The one rule that the files declare, or the one that `named` picks. For a policy that is its one binding, which may
// be in the cluster already.
Result<RuleName> choose_rule(Client& client, const RuleApi& api, const std::vector<Manifest>& manifests,
                             const std::optional<RuleName>& named);

// Fails if the files declare `rule` as a binding whose policy is neither in them nor stored. Storing such a binding
// would switch a working rule off.
Status check_policy_exists(Client& client, const RuleApi& api, const std::vector<Manifest>& manifests,
                           const RuleName& rule);

// The first field in which the stored object is not as declared, in words; else "". The server's defaults are allowed
// for, and so is a caBundle that was left for an injector to fill in. `schema` is that of a custom resource. No I/O.
std::string first_difference(const Manifest& manifest, const Value& stored, const std::optional<Value>& schema = {});
// The same, but only if the difference is a field that the stored object lacks.
std::string dropped_field(const Manifest& manifest, const Value& stored);
// The first difference over the rule, its policy and its parameters.
std::string first_difference(const std::vector<Manifest>& manifests, const RuleVersion& rule_version);

// Whether a file's caBundle is left for an injector to fill in: absent, empty, or the usual lone line break.
bool is_left_open(const Value& ca_bundle);

}  // namespace inforce::admission
