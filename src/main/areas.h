// The areas, in the order of the help and of a report.
#pragma once

#include <vector>

#include "areas/admission/area.h"
#include "areas/gc/area.h"
#include "areas/limits/area.h"
#include "areas/rollout/area.h"
#include "areas/workload/area.h"

namespace inforce {

inline std::vector<Area> all_areas() {
  return {limits::area(), admission::area(), rollout::area(), gc::area(), workload::area()};
}

}  // namespace inforce
