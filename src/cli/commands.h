#pragma once

#include "cli/command_line.h"

namespace inforce::cli {

Command check_command();
Command explain_command();
Command limits_check_command();
Command limits_capture_command();
Command admission_wait_command();
Command admission_apply_command();
Command admission_audit_command();
Command admission_check_command();

}  // namespace inforce::cli
