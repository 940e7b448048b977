#pragma once

#include "cli/command_line.h"

namespace inforce::cli {

Command check_command();
Command explain_command();
Command limits_check_command();
Command limits_capture_command();
Command limits_repair_command();
Command limits_resize_command();
Command agent_command();
Command admission_wait_command();
Command admission_apply_command();
Command admission_audit_command();
Command admission_check_command();
Command controller_command();
Command gc_command();
Command rollout_status_command();
Command rollout_approve_command();
Command rollout_pause_command();
Command rollout_resume_command();
Command rollout_abort_command();
Command rollout_simulate_command();
Command rollout_check_command();
Command rollout_takeover_command();
Command rollout_uninstall_command();
Command rbac_command();

}  // namespace inforce::cli
