// inforce admission audit
#include <memory>

#include "admission/area.h"
#include "base/stop_signals.h"
#include "cli/audit_flags.h"
#include "cli/commands.h"
#include "cli/report_flags.h"

namespace inforce::cli {
namespace {

struct AuditCommandFlags {
  AuditFlags audit;
  std::string namespace_name;
  bool all_namespaces = false;
  std::string selector;
  std::string watch;
  ReportFlags report;
};

Result<ExitCode> run_audit(AuditCommandFlags& flags) {
  admission::AuditOptions options = TRY(flags.audit.resolve());
  if (options.resources.empty()) return fail("name a resource to audit, such as pods");
  options.namespace_name = flags.namespace_name;
  options.all_namespaces = flags.all_namespaces;
  options.selector = TRY(Selector::parse(flags.selector));
  if (!flags.watch.empty()) options.watch = TRY(in_context("--watch", parse_duration(flags.watch)));
  return flags.report.run([&](const Surroundings& surroundings, Report& report) -> Status {
    // Ctrl-C ends a watch early, with its report.
    std::optional<StopSignals> signals;
    if (options.watch) signals.emplace(TRY(surroundings.connect())->loop());
    return admission::check({.lints = false, .audit = options}, surroundings, report);
  });
}

}  // namespace

Command admission_audit_command() {
  return {"admission", "audit", "Find the stored objects that would be denied today", [](Flags& flags) -> Action {
            const auto own = std::make_shared<AuditCommandFlags>();
            flags.texts("RESOURCE", "", own->audit.resources, "Such as pods, or deployments.apps");
            flags.heading("Which objects (by default, those of the context's namespace)");
            flags.text("-n,--namespace", "NAME", own->namespace_name, "Those of this namespace");
            flags.toggle("-A,--all-namespaces", own->all_namespaces, "Those of all namespaces");
            flags.text("-l,--selector", "LABELS", own->selector, "Those with these labels, such as app=web");
            flags.text("--watch", "TIME", own->watch, "Go on with new ones for this long, or until Ctrl-C");
            flags.heading("Load on the cluster");
            own->audit.declare_bounds(flags);
            own->report.declare(flags);
            return [own] { return run_audit(*own); };
          }};
}

}  // namespace inforce::cli
