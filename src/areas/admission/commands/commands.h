#pragma once

#include "check/area.h"

namespace inforce::cli {

Action declare_admission_wait(Flags& flags);
Action declare_admission_apply(Flags& flags);
Action declare_admission_audit(Flags& flags, Areas areas);

}  // namespace inforce::cli
