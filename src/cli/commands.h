#pragma once

#include "cli/command_line.h"

namespace inforce::cli {

Command check_command();
Command explain_command();
Command limits_check_command();
Command limits_capture_command();

}  // namespace inforce::cli
