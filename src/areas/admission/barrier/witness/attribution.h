// Tells a mutating rule's change from those of other webhooks and of the server, which a dry run's reply runs together.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "areas/admission/barrier/release/rule_version.h"
#include "areas/admission/barrier/witness/witness.h"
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

// The rules among these that may change the witness. No I/O.
std::vector<RuleName> mutators_of(const Witness& witness, const std::vector<Rule>& neighbours);

// Remembers what `attribute` has found for one rule and one witness, which then serves every server.
class OwnChange {
 public:
  // "" if the rule has made one of them.
  std::string why_not_among(const std::vector<Mutation>& changes, Client& client, Sentinels* sentinels,
                            const RuleVersion& rule_version, const Witness& witness);

 private:
  Attribution attribution_;
  std::vector<std::string> attributed_;
  EventLoop::Clock::time_point next_try_;
};

}  // namespace inforce::admission
