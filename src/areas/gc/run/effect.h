// Whether a run that succeeded also removed what it should have. No I/O.
#pragma once

#include <vector>

#include "areas/gc/results/policy_sync.h"

namespace inforce::gc {

struct Shortfall {
  const char* type;
  std::string detail;
  bool is_drift = false;  // else a warning
};

// The rule's `warnings` are not among these.
std::vector<Shortfall> shortfalls_of(const RuleReport& rule);
bool shows_drift(const JobRecord& job);
// With the rules' warnings.
void add_shortfalls(const JobRecord& run, std::vector<Difference>& drift, std::vector<Difference>& warnings);
Difference failure_of(const JobRecord& run);

}  // namespace inforce::gc
