// inforce check, and inforce AREA check.
#include <algorithm>
#include <memory>

#include "base/text.h"
#include "check/areas.h"
#include "cli/cluster_flags.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/source_flags.h"

namespace inforce::cli {
namespace {

struct CheckFlags {
  std::vector<std::string> areas;
  SourceFlags sources;
  ClusterFlags cluster;
  std::string format = "table";
  bool lists_in_force = false;
  std::vector<std::string> fail_on;
  std::string ignore_file;

  void declare(Flags& flags) {
    sources.declare(flags);
    flags.heading("Report");
    flags.text("-o,--output", "FORMAT", format, "table or json");
    flags.toggle("--all", lists_in_force, "List the findings that are in force too");
    flags.texts("--fail-on", "VERDICTS", fail_on, "Exit 1 on these too: pending, warning or unknown, with commas");
    flags.text("--ignore", "FILE", ignore_file, "Leave out the findings that this file lists");
    cluster.declare(flags);
  }
};

Result<std::set<Verdict>> parse_fail_on(const std::vector<std::string>& lists) {
  std::set<Verdict> verdicts;
  for (const std::string& list : lists) {
    for (const std::string_view name : split(list, ',')) {
      const auto* found = std::ranges::find(kVerdicts, trim(name), [](Verdict verdict) { return name_of(verdict); });
      if (found == kVerdicts.end() || *found == Verdict::kInForce) {
        return fail("--fail-on: expected drift, pending, warning or unknown, found {}", quote(name));
      }
      verdicts.insert(*found);
    }
  }
  return verdicts;
}

Result<IgnoreList> load_ignores(const std::string& path) {
  if (path.empty()) return IgnoreList();
  auto input = TRY(TextReader::open(path));
  IgnoreList ignores = TRY(IgnoreList::read(input, all_checks(), wall_clock()));
  for (const std::string& notice : ignores.expired()) print_notice("warning", notice);
  return ignores;
}

Result<ExitCode> run_check(CheckFlags& flags) {
  const Format format = TRY(parse_format(flags.format));
  const auto fail_on = TRY(parse_fail_on(flags.fail_on));
  const CheckInputs inputs{TRY(flags.sources.resolve())};
  const auto surroundings = TRY(flags.cluster.surroundings());
  Report report(TRY(load_ignores(flags.ignore_file)), flags.lists_in_force);

  const Status ran = run_areas(flags.areas, inputs, surroundings, report);
  surroundings.progress.clear();
  TRY(ran);
  TRY(print_pieces([&](const Output& out) {
    if (format == Format::kJson) {
      write_json(report, out);
    } else {
      write_table(report, stdout_takes_colour(), out);
    }
  }));
  return report.exit_code(fail_on);
}

}  // namespace

Command check_command() {
  return {"", "check", "Check every area, or those named", [](Flags& flags) -> Action {
            const auto own = std::make_shared<CheckFlags>();
            flags.texts("AREA", "", own->areas, "limits");
            own->declare(flags);
            return [own] { return run_check(*own); };
          }};
}

Command limits_check_command() {
  return {"limits", "check", "Compare pods' requests and limits with what the kernel enforces",
          [](Flags& flags) -> Action {
            const auto own = std::make_shared<CheckFlags>();
            own->areas = {"limits"};
            own->sources.declare_pod_argument(flags);
            own->declare(flags);
            return [own] { return run_check(*own); };
          }};
}

}  // namespace inforce::cli
