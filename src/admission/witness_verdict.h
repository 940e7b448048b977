// Whether the server's refusal of the witness is the named rule's doing. No I/O.
#pragma once

#include <string>

#include "admission/refusal.h"
#include "admission/subject.h"
#include "admission/witness.h"

namespace inforce::admission {

// Why the refusal does not count, or "" if it does.
std::string why_it_does_not_count(const Refusal& refusal, const Subject& subject, const Witness& witness);

// For a witness that is allowed: what in the rule may explain that, after a semicolon; else "".
std::string why_it_may_pass(const Subject& subject, const Witness& witness);
std::string describe_allowed(const Subject& subject, const Witness& witness);

// An error if waiting can't help, as for a witness that is invalid.
Status check_witness_is_usable(const Refusal& refusal, const Witness& witness);

}  // namespace inforce::admission
