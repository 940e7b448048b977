// Rules that match only a dry run with a one-time label, and that answer without any backend. No I/O.
#pragma once

#include <string>
#include <vector>

#include "areas/admission/barrier/probes/witness.h"
#include "areas/admission/rules/rules.h"

namespace inforce::admission {

// Letters and digits that no one can guess.
std::string one_time_word();

// The witness, with the label that a sentinel looks for.
Value labelled(const Witness& witness, const std::string& label_value);

struct SentinelHook {
  std::string label_value;
  // The hook calls a Service of this name, which doesn't exist, and the server's refusal then quotes it.
  std::string marker;
  std::string condition;  // in CEL, which servers before 1.28 drop
  std::optional<Selector::Requirement> also_selects;
};

Value sentinel_configuration(const std::string& name, const Witness& witness, const std::vector<SentinelHook>& hooks);

// It warns, since a denial could be hidden by another policy's. The warning is the marker, then the round, then the
// version of the parameters, if `policy` and `binding` take any.
Value sentinel_policy(const std::string& name, const Witness& witness, const std::string& label_value,
                      const Value& param_kind);
Value sentinel_validations(const std::string& marker, int round, bool has_parameters);
Value sentinel_binding(const std::string& name, const Value& param_ref);

}  // namespace inforce::admission
