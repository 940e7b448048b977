#pragma once

#include "check/area.h"

namespace inforce::rollout {

Area area();

}  // namespace inforce::rollout
