#include "cli/report_flags.h"

#include <algorithm>

#include "base/text.h"
#include "check/areas.h"
#include "cli/output.h"

namespace inforce::cli {
namespace {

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

}  // namespace

void ReportFlags::declare(Flags& flags) {
  flags.heading("Report");
  flags.text("-o,--output", "FORMAT", format_, "table or json");
  flags.toggle("--all", lists_in_force_, "List the findings that are in force too");
  flags.texts("--fail-on", "VERDICTS", fail_on_, "Exit 1 on these too: pending, warning or unknown, with commas");
  flags.text("--ignore", "FILE", ignore_file_, "Leave out the findings that this file lists");
  cluster_.declare(flags);
}

Result<ExitCode> ReportFlags::run(const std::function<Status(const Surroundings&, Report&)>& fill) {
  const Format format = TRY(parse_format(format_));
  const auto fail_on = TRY(parse_fail_on(fail_on_));
  const Surroundings surroundings = TRY(cluster_.surroundings());
  Report report(TRY(load_ignores(ignore_file_)), lists_in_force_);

  const Status filled = fill(surroundings, report);
  surroundings.progress.clear();
  TRY(filled);
  report.sort();
  TRY(print_pieces([&](const Output& out) {
    if (format == Format::kJson) {
      write_json(report, out);
    } else {
      write_table(report, stdout_takes_colour(), out);
    }
  }));
  return report.exit_code(fail_on);
}

Result<IgnoreList> load_ignores(const std::string& path) {
  if (path.empty()) return IgnoreList();
  auto input = TRY(TextReader::open(path));
  IgnoreList ignores = TRY(IgnoreList::read(input, all_checks(), wall_clock()));
  for (const std::string& notice : ignores.expired()) print_notice("warning", notice);
  return ignores;
}

}  // namespace inforce::cli
