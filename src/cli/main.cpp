#include <csignal>
#include <exception>
#include <tuple>

#include "cli/commands.h"
#include "cli/output.h"

#ifdef INFORCE_STATIC
#include <nss.h>
#endif

namespace inforce::cli {
namespace {

Result<ExitCode> run(const std::vector<std::string>& arguments) {
  try {
    return run_command_line(arguments,
                            {{"limits", "Pods' CPU and memory, against the kernel"},
                             {"admission", "Webhooks and policies, against what gets stored"},
                             {"rollout", "Canary releases, against their steps"}},
                            {check_command(),
                             explain_command(),
                             limits_check_command(),
                             limits_capture_command(),
                             limits_repair_command(),
                             limits_resize_command(),
                             agent_command(),
                             admission_wait_command(),
                             admission_apply_command(),
                             admission_audit_command(),
                             admission_check_command(),
                             controller_command(),
                             rollout_status_command(),
                             rollout_approve_command(),
                             rollout_pause_command(),
                             rollout_resume_command(),
                             rollout_abort_command(),
                             rollout_simulate_command(),
                             rollout_check_command(),
                             rollout_takeover_command(),
                             rollout_uninstall_command(),
                             gc_command(),
                             rbac_command()});
  } catch (const std::bad_alloc&) {
    return fail("out of memory");
  } catch (const std::exception& error) {
    return fail("internal error: {}", error.what());
  }
}

}  // namespace
}  // namespace inforce::cli

int main(int argc, char** argv) {
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
#ifdef INFORCE_STATIC
  // These two are built into glibc. Any other module in the host's nsswitch.conf would load the host's own glibc.
  __nss_configure_lookup("hosts", "files dns");
#endif
  const auto code = inforce::cli::run({argv + 1, argv + argc});
  if (!code) inforce::cli::print_notice("error", code.error().message);
  return static_cast<int>(code.value_or(inforce::ExitCode::kError));
}
