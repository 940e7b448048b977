#include "areas/admission/area.h"

#include <algorithm>
#include <memory>

#include "areas/admission/check.h"
#include "areas/admission/checks.h"
#include "areas/admission/commands/audit_flags.h"
#include "areas/admission/commands/commands.h"
#include "areas/admission/rights.h"
#include "base/text.h"
#include "check/cli/check_command.h"

namespace inforce::admission {
namespace {

MakeTask task_from(const std::shared_ptr<cli::AuditFlags>& flags) {
  return [flags]() -> Result<CheckTask> {
    const AuditOptions given = TRY(flags->resolve());
    const auto run = [given](const Scope& scope, const RunContext& context, Report& report) {
      CheckOptions options{.audit = given};
      options.audit.narrow_to(scope);
      return check(options, context, report);
    };
    const bool audits_pods = std::ranges::any_of(
        given.resources, [](const std::string& name) { return is_among(lowercase(name), {"pods", "pod", "po"}); });
    return CheckTask{.run = run,
                     .is_asked_for = !given.resources.empty(),
                     .pods = audits_pods ? CheckTask::Pods::kMustList : CheckTask::Pods::kApart};
  };
}

MakeTask declare_check(cli::Flags& flags) {
  const auto own = std::make_shared<cli::AuditFlags>();
  flags.heading("Admission");
  flags.texts("--audit", "RESOURCE", own->resources, "Also find those that would be denied today, such as pods");
  own->declare_bounds(flags);
  return task_from(own);
}

MakeTask declare_check_alone(cli::Flags& flags, cli::ScopeFlags& scope) {
  flags.text("-n,--namespace", "NAME", scope.namespace_name, "Only its quotas, limit ranges and Pod Security labels");
  flags.toggle("-A,--all-namespaces", scope.all_namespaces, "Those of all, as without -n");
  return task_from(std::make_shared<cli::AuditFlags>());
}

std::vector<cli::Command> commands(Areas areas) {
  return {
      {"admission", "Admission rules, against what gets stored"},
      {"admission wait", "Wait until no later write can escape the rules", &cli::declare_admission_wait, &wait_rights},
      {"admission apply", "Apply rules, then wait for them", &cli::declare_admission_apply, &apply_rights},
      {.words = "admission audit",
       .summary = "Find the stored objects that would be denied or changed today",
       .declare = [areas](cli::Flags& flags) { return cli::declare_admission_audit(flags, areas); },
       .rights = &audit_rights,
       .audits_its_arguments = true},
      {"admission check", "Find the rules that can't be in force",
       cli::check_of_one_area(areas, "admission", &declare_check_alone), &lint_rights},
  };
}

}  // namespace

Area area() { return {"admission", Area::Reads::kClusterWide, &checks, &declare_check, &check_rights, &commands}; }

}  // namespace inforce::admission
