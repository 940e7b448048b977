#include "check/cli/check_command.h"

#include <fmt/format.h>
#include <algorithm>
#include <memory>

#include "check/cli/output.h"
#include "check/cli/report_flags.h"
#include "check/runner.h"

namespace inforce::cli {
namespace {

struct CheckFlags {
  std::vector<std::string> names;
  ScopeFlags scope;
  std::vector<std::pair<const Area*, MakeTask>> areas;
  ReportFlags report;
};

Result<ExitCode> run_check(CheckFlags& flags, Areas areas) {
  Scope scope = TRY(flags.scope.resolve());
  if (flags.report.waits()) scope.waiting_since = wall_clock();
  std::vector<AreaTask> tasks;
  std::vector<std::string> files;
  for (const auto& [area, make_task] : flags.areas) {
    tasks.push_back({area, TRY(make_task())});
    std::ranges::copy(tasks.back().task.files, std::back_inserter(files));
  }
  if (reads_only_hosts(tasks, flags.names) && !scope.namespace_name.empty())
    print_notice("warning",
                 fmt::format("-n has no effect on {}, which goes by its policy's namespaces", flags.names[0]));
  const auto fill = [&](const RunContext& context, Report& report) {
    return run_areas(tasks, flags.names, scope, context, report);
  };
  return flags.report.run(areas, fill, files);
}

}  // namespace

Command check_command(Areas areas) {
  std::vector<std::string> names;
  for (const Area& area : areas) names.emplace_back(area.name);
  const auto declare = [areas, names](Flags& flags) -> Action {
    const auto own = std::make_shared<CheckFlags>();
    flags.texts("AREA", "", own->names,
                fmt::format("{} or {}", fmt::join(names.begin(), names.end() - 1, ", "), names.back()));
    own->scope.declare(flags, "pods");
    for (const Area& area : areas) own->areas.emplace_back(&area, area.declare_check(flags));
    own->report.declare(flags);
    return [own, areas] { return run_check(*own, areas); };
  };
  const auto rights = [areas](const RightsQuery& query, Rights& needed) -> Status {
    for (const Area& area : areas) TRY(area.check_rights(query, needed));
    return {};
  };
  return {"check", "Check every area, or those named", declare, rights, names};
}

Declare check_of_one_area(Areas areas, std::string_view name, MakeTask (*declare)(Flags&, ScopeFlags&)) {
  return [areas, name, declare](Flags& flags) -> Action {
    const auto own = std::make_shared<CheckFlags>();
    own->names.emplace_back(name);
    own->areas.emplace_back(&*std::ranges::find(areas, name, &Area::name), declare(flags, own->scope));
    own->report.declare(flags);
    return [own, areas] { return run_check(*own, areas); };
  };
}

}  // namespace inforce::cli
