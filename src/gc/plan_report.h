// A plan as JSON. No I/O.
#pragma once

#include "gc/json.h"
#include "gc/scan.h"

namespace inforce::gc {

struct PlanView {
  bool is_full = false;
  std::string asked_about;  // NAME or NAMESPACE/NAME
};

// One entry for each rule.
Json report_rules(const Scan& scan, std::size_t preview_limit, const PlanView& view);

}  // namespace inforce::gc
