// Runs the areas together, into one report.
#pragma once

#include <string>
#include <vector>

#include "admission/area.h"
#include "gc/area.h"
#include "limits/sources.h"
#include "report/report.h"
#include "rollout/area.h"

namespace inforce {

struct CheckInputs {
  limits::Sources limits;
  admission::CheckOptions admission;
  rollout::CheckOptions rollout;
  gc::CheckOptions gc;
};

std::vector<CheckDescription> all_checks();

// Those whose findings most need a person come first.
std::vector<CheckDescription> checks_by_urgency();

// No names means every area. They run at once. One that a server fails is reported as such, unless all are.
Status run_areas(const std::vector<std::string>& names, const CheckInputs& inputs, const Surroundings& surroundings,
                 Report& report);

}  // namespace inforce
