// Whether the server's refusal of the witness is the named rule's doing. No I/O.
#pragma once

#include <string>

#include "areas/admission/barrier/probes/witness.h"
#include "areas/admission/barrier/rule_version.h"
#include "areas/admission/dry_run/refusal.h"

namespace inforce::admission {

// Why the refusal does not count, or "" if it does.
std::string why_it_does_not_count(const Refusal& refusal, const RuleVersion& rule_version, const Witness& witness);

// For a witness that is allowed: what in the rule may explain that, after a semicolon; else "".
std::string why_it_may_pass(const RuleVersion& rule_version, const Witness& witness);
std::string describe_allowed(const RuleVersion& rule_version, const Witness& witness);

// An error if waiting can't help, as for a witness that is invalid.
Status check_witness_is_usable(const Refusal& refusal, const Witness& witness);

}  // namespace inforce::admission
