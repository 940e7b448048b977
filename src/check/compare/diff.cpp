#include "check/compare/diff.h"

#include <algorithm>

#include "base/text.h"
#include "check/formats/words.h"

namespace inforce {
namespace {

// Where a later report had no evidence, in keys that a finding's own can be looked up among.
class BlindSpots {
 public:
  BlindSpots(const SavedReport& before, const SavedReport& after) : before_(before), after_(after) {
    for (const Finding& finding : after.findings) {
      if (finding.verdict() == Verdict::kUnknown) spots_.insert(key_of(area_of(finding.check), finding.object));
    }
    // What the earlier report did not check either can't be what gave it a finding.
    std::set<std::string> usual;
    for (const NotChecked& gap : before.not_checked) usual.insert(key_of(gap.check, gap.object) + gap.reason);
    for (const NotChecked& gap : after.not_checked) {
      std::string key = key_of(gap.check, gap.object);
      if (!usual.contains(key + gap.reason)) spots_.insert(std::move(key));
    }
  }

  // Empty if the later report would have shown the fault.
  [[nodiscard]] std::string why_unseen(const Finding& finding) const {
    const ObjectRef& object = finding.object;
    const std::string was = before_.origin.cluster.value_or(ClusterName()).uid;
    const std::string is = after_.origin.cluster.value_or(ClusterName()).uid;
    if (!was.empty() && !is.empty() && was != is) return "the later report is of another cluster";
    const bool is_a_failure = finding.check == kAreaCheck;
    if (is_a_failure && object.kind != "Area")
      return after_.areas_that_ran.empty() ? "its cluster was not checked" : "";
    if (!after_.areas_that_ran.contains(is_a_failure ? object.name : area_of(finding.check)))
      return "its area was not checked";
    const bool lies_outside = object.namespace_name.empty() ? before_.namespace_name != after_.namespace_name
                                                            : object.namespace_name != after_.namespace_name;
    if (!after_.namespace_name.empty() && lies_outside)
      return "only namespace " + after_.namespace_name + " was checked";
    if (before_.scope_options != after_.scope_options) return "the later check had other options";
    if (!std::ranges::includes(before_.ignores, after_.ignores)) return "the later check ignored more";
    for (const ObjectRef& holder : {object, ObjectRef{"Cluster"}, ObjectRef{"Namespace", "", object.namespace_name},
                                    ObjectRef{"Node", "", object.node}}) {
      if (spots_.contains(key_of(finding.check, holder)) || spots_.contains(key_of(area_of(finding.check), holder)))
        return "the later report has no evidence on it";
    }
    return "";
  }

 private:
  static std::string key_of(std::string_view check_or_area, const ObjectRef& object) {
    return fmt::format("{} {}", check_or_area, object.kind == "Node" ? "Node " + object.name : subject_of(object));
  }

  const SavedReport& before_;
  const SavedReport& after_;
  std::set<std::string> spots_;
};

std::string state_in_words(const Finding& finding) {
  const auto& amounts = finding.amounts;
  return fmt::format("{}: {}", name_of(finding.verdict()), amounts ? amounts_in_words(*amounts) : finding.reason);
}

std::int64_t gap_of(const Finding& finding) {
  const auto& amounts = finding.amounts;
  if (!amounts || amounts->unit != Unit::kPods) return 0;
  const auto count = [](std::optional<std::int64_t> pods) { return std::max<std::int64_t>(pods.value_or(0), 0); };
  return std::abs(count(amounts->actual) - count(amounts->declared));
}

void raise_exit_code(Verdict verdict, Diff& diff) {
  if (verdict == Verdict::kDrift) diff.exit_code = ExitCode::kDrift;
  if (verdict == Verdict::kUnknown && diff.exit_code != ExitCode::kDrift) diff.exit_code = ExitCode::kUnknown;
}

// One of the two may be null.
void add_cluster(const SavedReport* earlier, const SavedReport* later, const std::vector<Check>& checks, Diff& diff) {
  const SavedReport none;
  const SavedReport& before = earlier != nullptr ? *earlier : none;
  const SavedReport& after = later != nullptr ? *later : none;
  diff.before.push_back(earlier != nullptr ? std::optional(before.origin) : std::nullopt);
  diff.after.push_back(later != nullptr ? std::optional(after.origin) : std::nullopt);
  for (const Change change : kChanges)
    diff.changes[change].emplace_back(IgnoreList(), ReportOptions(), checks).origin =
        (later != nullptr ? after : before).origin;
  const auto add = [&](Change change, Finding finding) { diff.changes[change].back().add(std::move(finding)); };

  const Baseline baseline(before);
  std::set<std::string> places;
  for (Finding finding : after.findings) {
    const Fault fault = Fault::of(finding);
    places.insert(fault.place);
    if (!baseline.knows(finding)) raise_exit_code(finding.verdict(), diff);
    if (baseline.has(finding)) {
      ++diff.unchanged;
      continue;
    }
    const Finding* was = baseline.earlier(fault);
    if (was != nullptr) finding.details.emplace_back("was", state_in_words(*was));
    add(was != nullptr ? Change::kChanged : Change::kNew, std::move(finding));
  }
  const BlindSpots blind_spots(before, after);
  for (Finding finding : before.findings) {
    if (places.contains(Fault::of(finding).place)) continue;
    finding.fix = {};
    const std::string why = blind_spots.why_unseen(finding);
    if (!why.empty()) finding.details.emplace_back("unverified", why);
    if (!why.empty() && finding.verdict() == Verdict::kDrift) raise_exit_code(Verdict::kUnknown, diff);
    add(why.empty() ? Change::kCured : Change::kUnverified, std::move(finding));
  }
  for (const Change change : kChanges) diff.changes[change].back().sort();
}

}  // namespace

Baseline::Baseline(const SavedReport& report) {
  for (const Finding& finding : report.findings) {
    auto& [fault, widest] = *widest_gaps_.try_emplace(Fault::of(finding)).first;
    widest = std::max(widest, gap_of(finding));
    const Finding*& gravest = gravest_[fault.place];
    if (gravest == nullptr || finding.verdict() < gravest->verdict()) gravest = &finding;
  }
}

const Finding* Baseline::earlier(const Fault& fault) const {
  const auto found = gravest_.find(fault.place);
  return found == gravest_.end() ? nullptr : found->second;
}

bool Baseline::has(const Finding& finding) const {
  const auto found = widest_gaps_.find(Fault::of(finding));
  return found != widest_gaps_.end() && gap_of(finding) <= found->second;
}

bool Baseline::knows(const Finding& finding) const {
  const bool is_blind =
      finding.verdict() == Verdict::kUnknown && is_among(finding.object.kind, {"Area", "Cluster", "Namespace"});
  // What is pending may be the very release that a gate waits for.
  if (is_blind || finding.verdict() == Verdict::kPending || finding.verdict() == Verdict::kInForce) return false;
  const Finding* was = earlier(Fault::of(finding));
  return has(finding) ||
         (was != nullptr && was->verdict() == Verdict::kDrift && finding.verdict() == Verdict::kWarning);
}

std::size_t Diff::count(Change change) const {
  std::size_t sum = 0;
  for (const Report& report : changes.at(change)) sum += report.findings().size();
  return sum;
}

Diff diff_of(const SavedReports& before, const SavedReports& after, const std::vector<Check>& checks) {
  Diff diff{.is_fleet = before.is_fleet || after.is_fleet};
  std::set<const SavedReport*> compared;
  for (const SavedReport& later : after.all) {
    const SavedReport* earlier = diff.is_fleet ? before.find(later.origin) : before.all.data();
    compared.insert(earlier);
    add_cluster(earlier, &later, checks, diff);
  }
  for (const SavedReport& earlier : before.all) {
    if (!compared.contains(&earlier)) add_cluster(&earlier, nullptr, checks, diff);
  }
  return diff;
}

}  // namespace inforce
