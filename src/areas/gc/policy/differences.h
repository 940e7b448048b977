// Where two policies differ, field by field. No I/O.
#pragma once

#include "areas/gc/results/policy_sync.h"

namespace inforce::gc {

// Both are in canonical form.
void add_changed_fields(const Json& desired, const Json& installed, std::vector<Difference>& drift);

}  // namespace inforce::gc
