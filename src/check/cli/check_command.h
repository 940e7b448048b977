// inforce check, and inforce AREA check.
#pragma once

#include "check/area.h"
#include "check/cli/scope_flags.h"
#include "check/runner.h"

namespace inforce::cli {

// The flags that say what to check.
struct TaskFlags {
  std::vector<std::string> names;
  ScopeFlags scope;
  std::vector<std::pair<const Area*, MakeTask>> areas;

  void declare(Flags& flags, Areas all);
  [[nodiscard]] Result<std::vector<AreaTask>> tasks() const;
};

std::vector<std::string> names_of(Areas areas);
// What each run reads again.
std::vector<std::string> files_of(const std::vector<AreaTask>& tasks);
Status add_check_rights(Areas areas, const RightsQuery& query, Rights& rights);

Command check_command(Areas areas);

// `declare` adds the scope's flags that the area takes, and its own.
Declare check_of_one_area(Areas areas, std::string_view name, MakeTask (*declare)(Flags&, ScopeFlags&));

}  // namespace inforce::cli
