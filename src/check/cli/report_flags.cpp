#include "check/cli/report_flags.h"

#include <algorithm>
#include <filesystem>
#include <thread>

#include "base/text.h"
#include "check/cli/output.h"
#include "check/runner.h"

namespace inforce::cli {
namespace {

constexpr Duration kFirstPause = std::chrono::seconds(1);
constexpr Duration kLongestPause = std::chrono::seconds(10);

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

Status print_report(const Report& report, const std::string& format, const std::set<Verdict>& fail_on) {
  return print_pieces([&](const Output& out) {
    if (format == "table") write_table(report, stdout_takes_colour(), out);
    if (format == "json") write_json(report, out);
    if (format == "junit") write_junit(report, fail_on, out);
    if (format == "prometheus") write_prometheus(report, wall_clock(), out);
    if (format == "html") write_html(report, wall_clock(), out);
  });
}

}  // namespace

void ReportFlags::declare(Flags& flags) {
  flags.heading("Report");
  flags.text("-o,--output", "FORMAT", format_, "table, json, junit, prometheus or html");
  flags.toggle("--all", options_.lists_in_force, "List the findings that are in force too");
  flags.toggle("--strict", options_.is_strict, "Count what could not be checked as unknown");
  flags.texts("--fail-on", "VERDICTS", fail_on_, "Exit 1 on these too: pending, warning or unknown, with commas");
  flags.text("--ignore", "FILE", ignore_file_, "Leave out the findings that this file lists");
  flags.text("--wait", "TIME", wait_, "Repeat until nothing is drift, unknown or pending, for this long");
  cluster_.declare(flags);
}

Result<ExitCode> ReportFlags::run(Areas areas, const Fill& fill, const std::vector<std::string>& files_it_reads) {
  using Clock = std::chrono::steady_clock;
  if (!is_among(format_, {"table", "json", "junit", "prometheus", "html"}))
    return fail("-o: expected table, json, junit, prometheus or html, found {}", quote(format_));
  if (waits()) TRY(check_can_be_read_again("--wait", files_it_reads));
  auto fail_on = TRY(parse_fail_on(fail_on_));
  const auto deadline = Clock::now() + (wait_.empty() ? Duration(0) : TRY(in_context("--wait", parse_duration(wait_))));
  const RunContext context = TRY(cluster_.run_context());
  const IgnoreList ignores = TRY(load_ignores(areas, ignore_file_));
  // What is still on its way at the end has not come in time.
  if (!wait_.empty()) fail_on.insert(Verdict::kPending);
  std::string last_said;
  for (Duration pause = kFirstPause;; pause = std::min(2 * pause, kLongestPause)) {
    Report report(ignores, options_, checks_by_priority(areas));
    const Status filled = fill(context, report);
    context.progress.clear();
    const bool is_final = filled ? report.exit_code(fail_on) == ExitCode::kInForce : !filled.error().is_from_server;
    if (is_final || Clock::now() >= deadline) {
      TRY(filled);
      report.sort();
      TRY(print_report(report, format_, fail_on));
      return report.exit_code(fail_on);
    }
    const std::string state = filled ? counts_in_words(report) : filled.error().message;
    if (std::exchange(last_said, state) != state) context.notify("waiting", state);
    std::this_thread::sleep_until(std::min(Clock::now() + pause, deadline));
  }
}

Status check_can_be_read_again(std::string_view reader, const std::vector<std::string>& files) {
  for (const std::string& file : files) {
    std::error_code unread;  // whoever opens it says why
    if (file == "-" || std::filesystem::is_other(file, unread))
      return fail("{} reads its files again and again, and {} can be read only once; save it first", reader,
                  quote(file));
  }
  return {};
}

Result<IgnoreList> load_ignores(Areas areas, const std::string& path) {
  if (path.empty()) return IgnoreList();
  auto input = TRY(TextReader::open(path));
  IgnoreList ignores = TRY(IgnoreList::read(input, all_checks(areas), wall_clock()));
  for (const std::string& notice : ignores.expired()) print_notice("warning", notice);
  return ignores;
}

}  // namespace inforce::cli
