#pragma once

#include "check/area.h"

namespace inforce::workload {

Area area();

}  // namespace inforce::workload
