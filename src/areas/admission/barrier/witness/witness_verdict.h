// Whether the server's refusal of the witness is a rule's doing. No I/O.
#pragma once

#include <string>

#include "areas/admission/barrier/release/rule_version.h"
#include "areas/admission/barrier/witness/witness.h"
#include "areas/admission/dry_run/refusal.h"

namespace inforce::admission {

bool names_the_rule(const Refusal& refusal, const RuleVersion& rule_version);

// Why the refusal does not count, or "" if it does.
std::string why_it_does_not_count(const Refusal& refusal, const RuleVersion& rule_version, const Witness& witness);

// Whether it is by a webhook whose name several configurations share, and those are all in the release.
bool is_by_namesakes_within(const Refusal& refusal, const Release& release, const Witness& witness);

// Whether the rule may be asked about the witness, and could then deny or change it.
bool may_meet(const RuleVersion& rule_version, const Witness& witness);
// Whether the rule judges the witness side by side with the one that denied it, whose denial alone is shown.
bool may_be_hidden_by(const Refusal& refusal, const RuleVersion& rule_version, const Witness& witness);
// Whether waiting could yet make the witness count for the rule. `refusal` is none if it was allowed.
bool may_yet_count(const std::optional<Refusal>& refusal, const RuleVersion& rule_version, const Witness& witness);

// For a witness that is allowed: what in the rule may explain that, after a semicolon; else "".
std::string why_it_may_pass(const RuleVersion& rule_version, const Witness& witness);
std::string describe_allowed(const RuleVersion& rule_version, const Witness& witness);

// An error if waiting can't help, as for a witness that is invalid.
Status check_witness_is_usable(const Refusal& refusal, const Witness& witness);

}  // namespace inforce::admission
