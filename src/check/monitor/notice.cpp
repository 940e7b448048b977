#include "check/monitor/notice.h"

#include <algorithm>

#include "base/text.h"
#include "check/formats/words.h"

namespace inforce::monitor {
namespace {

// It stays valid UTF-8, so that a server stores it as it is.
std::string shortened(std::string_view text) {
  std::string safe = printable(text);
  if (safe.size() <= kLongestNotice) return safe;
  std::size_t end = kLongestNotice - 3;
  while ((static_cast<unsigned char>(safe[end]) & 0xC0) == 0x80) --end;
  return safe.substr(0, end) + "...";
}

}  // namespace

Notice Notice::of(const Finding& finding) {
  const std::string part = part_of(finding);
  Notice notice{std::string(finding.check), finding.verdict(), finding.object,
                fmt::format("{}{}", finding.detail("type"), finding.detail("file")),
                shortened(part.empty() ? finding.reason : part + ": " + finding.reason),
                // Half a command must not be run.
                finding.fix.text().size() <= kLongestNotice ? printable(finding.fix.text()) : ""};
  notice.object.labels = {};
  if (const auto& amounts = finding.amounts) {
    notice.declared = format_amount(amounts->declared, amounts->unit);
    notice.actual = format_amount(amounts->actual, amounts->unit);
  }
  return notice;
}

std::string Notice::subject() const {
  return fmt::format("{} {}/{}/{} {} {} {} {}", check, object.kind, object.namespace_name, object.name, object.node,
                     object.container, object.webhook, type);
}

Notices Notices::of(const Report& report) {
  Notices notices;
  notices.all.reserve(report.findings().size());
  std::ranges::transform(report.findings(), std::back_inserter(notices.all), &Notice::of);
  for (const NotChecked& gap : report.not_checked()) {
    if (gap.right.empty()) continue;
    notices.all.push_back(Notice::of({.check = gap.check,
                                      .object = gap.object,
                                      .reason = fmt::format("{}; it takes the right `{}`", gap.reason, gap.right)}));
    notices.all.back().is_skipped = true;
  }
  for (const AreaOutcome& area : report.areas()) {
    if (area.has_failed) notices.failed_areas.emplace_back(area.name);
  }
  return notices;
}

bool Notices::is_blind_to(const Notice& earlier) const {
  return !failure.empty() || is_among(earlier.area(), failed_areas);
}

std::string without_ages(std::string_view text) {
  std::string rest;
  for (const std::string_view word : split(text, ' ')) {
    const std::string_view bare = word.substr(0, word.find_last_not_of(",;:.)") + 1);
    const bool is_an_age = bare.size() > 1 && contains("smhd", bare.substr(bare.size() - 1)) &&
                           std::all_of(bare.begin(), bare.end() - 1, is_digit);
    rest += is_an_age ? word.substr(bare.size()) : word;
    rest += ' ';
  }
  return rest;
}

}  // namespace inforce::monitor
