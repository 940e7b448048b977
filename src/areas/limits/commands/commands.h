#pragma once

#include "check/area.h"

namespace inforce::cli {

Action declare_limits_capture(Flags& flags);
Action declare_limits_repair(Flags& flags, Areas areas);
Action declare_limits_resize(Flags& flags);
Action declare_agent(Flags& flags, Areas areas);

}  // namespace inforce::cli
