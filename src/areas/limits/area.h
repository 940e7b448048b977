#pragma once

#include "check/area.h"

namespace inforce::limits {

Area area();

}  // namespace inforce::limits
