// Rules that match only a dry run with a one-time label, and that answer without any backend. No I/O.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "areas/admission/barrier/witness/witness.h"
#include "areas/admission/rules/rules.h"

namespace inforce::admission {

// The objects that may be sent to a sentinel. It matches their resources.
using Carriers = std::span<const Witness>;

// The object, with the label that a sentinel looks for.
Value labelled(const Witness& carrier, const std::string& label_value);

struct SentinelHook {
  std::string label_value;
  // The hook calls a Service of this name, which doesn't exist, and the server's refusal then quotes it.
  std::string marker;
  std::string condition;  // in CEL, which servers before 1.28 drop
  std::optional<Selector::Requirement> also_selects;
};

Value sentinel_configuration(const std::string& name, Carriers carriers, const std::vector<SentinelHook>& hooks);

// A webhook that calls the backend of `original` just as that does, but fails closed. It matches what has both the
// sentinel's label and one whose key is its own name.
Value twin_of(const Value& original, const std::string& name, const Witness& carrier, const std::string& label_value);
// To follow the twins. It refuses every write with the label, so that none can use them to be changed.
Value last_hook(Carriers carriers, const std::string& label_value, const std::string& marker);

// What a sentinel policy says when it fires: the marker, the round, and the UID and resourceVersion of each of its
// parameters, as ": MARKER ROUND UID VERSION;". A validating one says it in a warning, since a denial could be hidden
// by another policy's. A mutating one can't warn, so it fails with it, before any validating rule is asked.
Value sentinel_policy_part(RuleKind kind, const std::string& marker, int round, bool has_parameters);
// `part` is from sentinel_policy_part.
Value sentinel_policy(RuleKind kind, const std::string& name, Carriers carriers, const std::string& label_value,
                      const Value& param_kind, const Value& part);
Value sentinel_binding(RuleKind kind, const std::string& name, const Value& param_ref);

}  // namespace inforce::admission
