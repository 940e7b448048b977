// Whether a run that succeeded also removed what it should have. No I/O.
#pragma once

#include <vector>

#include "areas/gc/results/job_record.h"

namespace inforce::gc {

struct Shortfall {
  const char* type;
  std::string detail;
  bool is_drift = false;  // else a warning
};

// The rule's `warnings` are not among these.
std::vector<Shortfall> shortfalls_of(const RuleReport& rule);
bool shows_drift(const JobRecord& job);

}  // namespace inforce::gc
