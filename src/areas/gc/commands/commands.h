#pragma once

#include "check/area.h"

namespace inforce::cli {

// `command` is what follows `gc` or `gc remote NODE`, such as "policy status".
Declare declare_gc(const std::string& command, bool is_remote);

}  // namespace inforce::cli
