// inforce check, and inforce AREA check.
#include <memory>

#include "check/areas.h"
#include "cli/audit_flags.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/report_flags.h"
#include "cli/source_flags.h"

namespace inforce::cli {
namespace {

struct CheckFlags {
  std::vector<std::string> areas;
  SourceFlags sources;
  AuditFlags audit;
  gc::CheckOptions gc;
  ReportFlags report;
};

Result<ExitCode> run_check(CheckFlags& flags) {
  CheckInputs inputs{TRY(flags.sources.resolve()), {.audit = TRY(flags.audit.resolve())}};
  inputs.admission.audit.namespace_name = inputs.limits.scope.namespace_name;
  inputs.admission.audit.all_namespaces = inputs.limits.all_namespaces;
  inputs.admission.audit.selector = inputs.limits.scope.selector;
  inputs.rollout = {inputs.limits.scope.namespace_name, inputs.limits.all_namespaces, inputs.limits.scope.selector};
  inputs.gc = flags.gc;
  if (flags.areas == std::vector<std::string>{"gc"} && !inputs.limits.scope.namespace_name.empty())
    print_notice("warning", "-n has no effect on gc, which goes by its policy's namespaces");
  if (flags.report.waits()) inputs.limits.waiting_since = wall_clock();
  std::vector<std::string> files = inputs.limits.pod_files;
  files.insert(files.end(), {inputs.limits.kubelet_metrics, inputs.limits.kubelet_files.config, inputs.limits.capture,
                             inputs.gc.policy});
  return flags.report.run([&](const Surroundings& surroundings,
                              Report& report) { return run_areas(flags.areas, inputs, surroundings, report); },
                          files);
}

}  // namespace

Command check_command() {
  return {"",
          "check",
          "Check every area, or those named",
          [](Flags& flags) -> Action {
            const auto own = std::make_shared<CheckFlags>();
            flags.texts("AREA", "", own->areas, "limits, admission, rollout or gc");
            own->sources.declare(flags);
            flags.heading("Admission");
            flags.texts("--audit", "RESOURCE", own->audit.resources,
                        "Also find those that would be denied today, such as pods");
            own->audit.declare_bounds(flags);
            flags.heading("Retention");
            flags.text("--policy", "FILE", own->gc.policy, "See that this is in force on its nodes, or else here");
            flags.text("--root", "DIR", own->gc.root, "Where it was installed with --root");
            flags.text("--ssh-config", "FILE", own->gc.ssh_config, "For ssh's -F");
            own->report.declare(flags);
            return [own] { return run_check(*own); };
          },
          {"limits", "admission", "rollout", "gc"}};
}

Command limits_check_command() {
  return {"limits", "check", "Compare pods' requests and limits with what the kernel enforces",
          [](Flags& flags) -> Action {
            const auto own = std::make_shared<CheckFlags>();
            own->areas = {"limits"};
            own->sources.declare_pod_argument(flags);
            own->sources.declare(flags);
            own->report.declare(flags);
            return [own] { return run_check(*own); };
          }};
}

Command admission_check_command() {
  return {"admission", "check", "Find the webhooks and policies that can't be in force", [](Flags& flags) -> Action {
            const auto own = std::make_shared<CheckFlags>();
            own->areas = {"admission"};
            own->sources.declare_idle_namespace(flags);
            own->report.declare(flags);
            return [own] { return run_check(*own); };
          }};
}

Command rollout_check_command() {
  return {"rollout", "check", "Compare releases with their steps, under any controller", [](Flags& flags) -> Action {
            const auto own = std::make_shared<CheckFlags>();
            own->areas = {"rollout"};
            own->sources.declare_scope(flags, "Rollouts");
            own->report.declare(flags);
            return [own] { return run_check(*own); };
          }};
}

}  // namespace inforce::cli
