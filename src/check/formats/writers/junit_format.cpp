#include <map>

#include "check/formats/blocks.h"
#include "check/formats/formats.h"
#include "check/formats/words.h"

namespace inforce {
namespace {

// Empty for a test that passes.
std::string_view element_for(Verdict verdict, const std::set<Verdict>& fail_on) {
  if (verdict == Verdict::kDrift || fail_on.contains(verdict)) return "failure";
  return verdict == Verdict::kUnknown ? "error" : verdict == Verdict::kInForce ? "" : "skipped";
}

std::string test_case(std::string_view group, std::string_view name, std::string_view element, std::string_view message,
                      const std::string& body) {
  const std::string start =
      fmt::format(R"(    <testcase classname="{}" name="{}")", markup_text(group), markup_text(name));
  if (element.empty()) return start + "/>\n";
  return fmt::format("{0}><{1} message=\"{2}\">{3}</{1}></testcase>\n", start, element, markup_text(message), body);
}

std::string body_of(const Finding& finding) {
  std::string body;
  const auto add = [&](std::string_view label, const std::string& text) {
    if (!text.empty()) body += fmt::format("{}: {}\n", label, markup_text(text));
  };
  if (const auto& amounts = finding.amounts) {
    add("declared", format_amount(amounts->declared, amounts->unit));
    add("actual", format_amount(amounts->actual, amounts->unit));
  }
  add("basis", std::string(name_of(finding.conclusion.evidence().basis)));
  add("evidence", finding.evidence());
  add("fix", finding.fix.text());
  return body;
}

struct Tally {
  std::size_t tests = 0;
  std::map<std::string_view, std::size_t> by_element;

  [[nodiscard]] std::string attributes() {
    return fmt::format(R"(tests="{}" failures="{}" errors="{}" skipped="{}")", tests, by_element["failure"],
                       by_element["error"], by_element["skipped"]);
  }
};

// Calls `visit` with the arguments of test_case.
template <class Visit>
void for_each_case(const Report& report, const std::set<Verdict>& fail_on, Visit visit) {
  const auto visit_finding = [&](const Finding& finding, std::string_view element, std::string_view lead) {
    const std::string part = part_of(finding);
    visit(finding.check, describe(finding.object) + (part.empty() ? "" : ", " + part), element,
          fmt::format("{}{}: {}", lead, name_of(finding.verdict()), reason_with_deadline(finding)), body_of(finding));
  };
  for (const Finding& finding : report.findings()) visit_finding(finding, element_for(finding.verdict(), fail_on), "");
  for (const Finding& finding : report.known()) visit_finding(finding, "skipped", "known ");
  for (const GapLine& gap : gap_lines_of(report)) visit(gap.check, "not checked: " + gap.text, "skipped", gap.text, "");
  // An area is a test too, so that a clean report is not an empty one.
  for (const AreaOutcome& area : report.areas())
    visit(area.name, "the area was checked", !area.is_applicable || area.has_failed ? "skipped" : "", area.note, "");
}

std::string attributes_of(const Origin& origin) {
  const ClusterName cluster = origin.cluster.value_or(ClusterName());
  return fmt::format(R"(timestamp="{}" hostname="{}" version="{}"{})", format_time(origin.time.value_or(Time())),
                     markup_text(short_name_of(origin)), origin.version,
                     cluster.server.empty() ? "" : fmt::format(R"( url="{}")", markup_text(cluster.server)));
}

}  // namespace

void write_junit(const Reports& reports, const std::set<Verdict>& fail_on, const Output& out) {
  Tally whole;
  std::map<const Report*, Tally> tallies;
  for (const Report& report : reports.all) {
    for_each_case(report, fail_on, [&](auto&&, auto&&, std::string_view element, auto&&...) {
      for (Tally* tally : {&whole, &tallies[&report]}) {
        ++tally->tests;
        ++tally->by_element[element];
      }
    });
  }
  out(fmt::format("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"inforce\" {}>\n",
                  whole.attributes()));
  for (const Report& report : reports.all) {
    // Some readers go by a test's class and name alone.
    const std::string cluster = reports.is_fleet ? short_name_of(report.origin) : "";
    out(fmt::format("  <testsuite name=\"{}\" {} {}>\n", reports.is_fleet ? markup_text(cluster) : "inforce",
                    tallies[&report].attributes(), attributes_of(report.origin)));
    for_each_case(report, fail_on, [&](std::string_view group, const std::string& name, const auto&... rest) {
      out(test_case(group, reports.is_fleet ? fmt::format("{}: {}", cluster, name) : name, rest...));
    });
    out("  </testsuite>\n");
  }
  out("</testsuites>\n");
}

}  // namespace inforce
