#include "areas/admission/barrier/doubts.h"

#include <algorithm>

namespace inforce::admission {
namespace {

std::string why_unproved(const RuleVersion& version, const RuleOutcome& outcome, const std::string& why_no_sentinel) {
  if (why_no_sentinel.empty()) return outcome.is_witnessed ? "" : outcome.untried;
  if (!outcome.is_witnessed) return "no witness has met the rule, and " + why_no_sentinel;
  if (!is_built_in(version.kind()) && version.is_first_version()) return "";
  return "the rule may have had older versions, and with no sentinel the witness may have met one of those";
}

}  // namespace

Doubts doubts_about(const Prover& prover, const std::vector<RuleOutcome>& outcomes, const BarrierOptions& options) {
  const Release& release = prover.release();
  const auto is_main = [](const RuleVersion& version) { return !is_built_in(version.kind()); };
  const bool is_about_one = options.selection.rules.empty() && !options.selection.takes_all &&
                            options.witnesses.size() == 1 && std::ranges::count_if(release.rules, is_main) == 1;
  Doubts doubts;
  for (std::size_t rule = 0; rule < outcomes.size(); ++rule) {
    const RuleVersion& version = release.rules[rule];
    const std::string doubt = why_unproved(version, outcomes[rule], prover.why_no_sentinel(rule));
    if (!doubt.empty())
      (is_about_one && !is_main(version) ? doubts.others : doubts.decisive).push_back(release.lead_for(rule) + doubt);
  }
  return doubts;
}

}  // namespace inforce::admission
