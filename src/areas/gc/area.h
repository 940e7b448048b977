#pragma once

#include "check/area.h"

namespace inforce::gc {

Area area();

}  // namespace inforce::gc
