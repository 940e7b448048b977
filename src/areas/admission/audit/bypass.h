// What the outcome of a stored object's dry run means. No I/O.
#pragma once

#include <optional>
#include <string>

#include "areas/admission/audit/trial.h"
#include "areas/admission/rules/rules.h"

namespace inforce::admission {

// The rule behind a denial, or the likeliest behind a change.
struct Denier {
  std::optional<RuleName> rule;  // none if we may not read it
  std::optional<Time> changed;
};

// `denier` matters only for a denial.
Finding judge_replayed(const Replayed& replayed, const Denier& denier, const std::string& user);
// None if the dry run of the workload's next pod was refused before the rules had judged it.
std::optional<Finding> judge_next_pod(const Replayed& replayed, const Denier& denier, const std::string& user);
// For an object that was compared. `mutators` are the rules that may be asked about it.
Finding judge_mutations(const Replayed& replayed, const std::vector<Denier>& mutators, const std::string& user);

}  // namespace inforce::admission
