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

// No names means every area.
Status run_areas(const std::vector<std::string>& names, const CheckInputs& inputs, const Surroundings& surroundings,
                 Report& report);

}  // namespace inforce
