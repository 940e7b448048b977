// Whether a run that succeeded also removed what it should have. No I/O.
#pragma once

#include <vector>

#include "gc/json.h"

namespace inforce::gc {

struct Shortfall {
  const char* type;
  std::string detail;
  bool is_drift = false;  // else a warning
};

// `rule` is an entry of a job record's `rules`. Its `warnings` are not among these.
std::vector<Shortfall> shortfalls_of(const Json& rule);
bool shows_drift(const Json& job);

}  // namespace inforce::gc
