#include "report/report.h"

#include <algorithm>
#include <tuple>

namespace inforce {

void Report::add(Finding finding) {
  const bool is_in_force = finding.verdict == Verdict::kInForce;
  if (!is_in_force && ignores_.covers(finding)) {
    ++ignored_;
    return;
  }
  ++counts_.at(static_cast<std::size_t>(finding.verdict));
  if (!is_in_force || lists_in_force_) findings_.push_back(std::move(finding));
}

void Report::absorb(Report&& part) {
  if (findings_.empty()) findings_.swap(part.findings_);
  std::ranges::move(part.findings_, std::back_inserter(findings_));
  std::ranges::move(part.areas_, std::back_inserter(areas_));
  for (std::size_t index = 0; index < counts_.size(); ++index) counts_.at(index) += part.counts_.at(index);
  ignored_ += part.ignored_;
}

void Report::sort() {
  std::ranges::stable_sort(findings_, {}, [](const Finding& finding) {
    const ObjectRef& object = finding.object;
    return std::tie(finding.verdict, object.kind, object.namespace_name, object.name, object.node, object.container,
                    object.webhook);
  });
}

Verdict Report::verdict() const {
  const auto* gravest = std::ranges::find_if(kVerdicts, [this](Verdict verdict) { return count(verdict) > 0; });
  return gravest == kVerdicts.end() ? Verdict::kInForce : *gravest;
}

ExitCode Report::exit_code(const std::set<Verdict>& fail_on) const {
  const auto occurs = [this](Verdict verdict) { return count(verdict) > 0; };
  if (occurs(Verdict::kDrift) || std::ranges::any_of(fail_on, occurs)) return ExitCode::kDrift;
  return occurs(Verdict::kUnknown) ? ExitCode::kUnknown : ExitCode::kInForce;
}

}  // namespace inforce
