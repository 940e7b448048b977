#pragma once

#include "check/area.h"

namespace inforce::admission {

Area area();

}  // namespace inforce::admission
