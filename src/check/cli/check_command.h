// inforce check, and inforce AREA check.
#pragma once

#include "check/area.h"
#include "check/cli/scope_flags.h"

namespace inforce::cli {

Command check_command(Areas areas);

// `declare` adds the scope's flags that the area takes, and its own.
Declare check_of_one_area(Areas areas, std::string_view name, MakeTask (*declare)(Flags&, ScopeFlags&));

}  // namespace inforce::cli
