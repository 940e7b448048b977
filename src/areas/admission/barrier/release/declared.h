// The rules that a user's files declare, and whether they are the ones that are stored. No I/O.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "areas/admission/barrier/release/rule_version.h"
#include "kube/api/manifests.h"

namespace inforce::admission {

// Of kRuleKinds alone.
std::optional<RuleKind> rule_kind_of(const Manifest& manifest);
// Of the built-in kinds too.
std::optional<RuleName> rule_name_of(const Manifest& manifest, const std::string& default_namespace);

// The first field in which the stored object is not as declared, in words; else "". The server's defaults are allowed
// for, and so is a caBundle that was left for an injector to fill in. `schema` is that of a custom resource.
std::string first_difference(const Manifest& manifest, const Value& stored, const std::optional<Value>& schema = {});
// The same, but only if the difference is a field that the stored object lacks.
std::string dropped_field(const Manifest& manifest, const Value& stored);
// Fills in what the files say of a stored rule: the first difference over it, its policy and its parameters, and what
// was added to it.
void hold_against(const std::vector<Manifest>& manifests, const std::string& default_namespace,
                  RuleVersion& rule_version);

// Whether a file's caBundle is left for an injector to fill in: absent, empty, or the usual lone line break.
bool is_left_open(const Value& ca_bundle);

}  // namespace inforce::admission
