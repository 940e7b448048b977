// What a scan comes to, as it is shown. No I/O.
#pragma once

#include "areas/gc/plan/scan.h"

namespace inforce::gc {

struct PlanView {
  bool is_full = false;
  std::string asked_about;  // NAME or NAMESPACE/NAME
};

// One entry for each rule.
std::vector<RuleReport> report_rules(const Scan& scan, std::size_t preview_limit, const PlanView& view);

}  // namespace inforce::gc
