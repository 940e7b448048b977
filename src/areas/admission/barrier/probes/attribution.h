// Tells a mutating rule's change from those of other webhooks and of the server, which a dry run's reply runs together.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "areas/admission/barrier/probes/witness.h"
#include "areas/admission/barrier/rule_version.h"
#include "areas/admission/dry_run/mutations.h"
#include "areas/admission/sentinels/sentinels.h"

namespace inforce::admission {

struct Attribution {
  std::string own_change;  // the text of one that the rule made, if any is known
  std::string otherwise;   // why none is
};

// Puts a sentinel just before the rule and one just after it, and looks for a change that only the second sees. Where
// that can't be done, any change will do that nothing else could have made.
Attribution attribute(Client& client, Sentinels* sentinels, const RuleVersion& rule_version, const Witness& witness,
                      const std::vector<Mutation>& changes);

// No I/O.
Attribution attribute_by_elimination(const RuleVersion& rule_version, const Witness& witness,
                                     const std::vector<Mutation>& changes);

}  // namespace inforce::admission
