#include <algorithm>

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

}  // namespace

void write_junit(const Report& report, const std::set<Verdict>& fail_on, const Output& out) {
  const auto count = [&](std::string_view element) {
    return std::ranges::count(report.findings(), element,
                              [&](const Finding& finding) { return element_for(finding.verdict(), fail_on); });
  };
  // An area is a test too, so that a clean report is not an empty one.
  const auto is_idle = [](const AreaOutcome& area) { return !area.is_applicable || area.has_failed; };
  // With --strict, each is a finding.
  const auto gaps = report.is_strict() ? std::vector<GapLine>() : gap_lines_of(report);
  const std::string counts =
      fmt::format(R"(name="inforce" tests="{}" failures="{}" errors="{}" skipped="{}")",
                  report.findings().size() + report.areas().size() + gaps.size(), count("failure"), count("error"),
                  count("skipped") + std::ssize(gaps) + std::ranges::count_if(report.areas(), is_idle));
  out(fmt::format("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n  <testsuite {0}>\n", counts));
  for (const Finding& finding : report.findings()) {
    const std::string part = part_of(finding);
    out(test_case(finding.check, describe(finding.object) + (part.empty() ? "" : ", " + part),
                  element_for(finding.verdict(), fail_on),
                  fmt::format("{}: {}", name_of(finding.verdict()), reason_with_deadline(finding)), body_of(finding)));
  }
  for (const GapLine& gap : gaps) out(test_case(gap.check, "not checked: " + gap.text, "skipped", gap.text, ""));
  for (const AreaOutcome& area : report.areas())
    out(test_case(area.name, "the area was checked", is_idle(area) ? "skipped" : "", area.note, ""));
  out("  </testsuite>\n</testsuites>\n");
}

}  // namespace inforce
