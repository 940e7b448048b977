#include "check/monitor/gauges.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "kube/runtime/server/metrics.h"

namespace inforce::monitor {
namespace {

constexpr std::size_t kMostNamespaces = 100;
constexpr auto kFaults = std::span(kVerdicts).first<kVerdicts.size() - 1>();

constexpr Metric kByCheck{"inforce_monitor_findings", "Findings that are not in force, by check and verdict."};
constexpr Metric kByNamespace{"inforce_monitor_namespace_findings",
                              "The same by namespace, for the 100 with the most drift; (other) sums up the rest."};
constexpr Metric kInForceCount{"inforce_monitor_in_force", "Findings that are in force."};
constexpr Metric kIgnoredCount{"inforce_monitor_ignored_findings", "Findings that the ignore file covers."};
constexpr Metric kGaps{"inforce_monitor_not_checked", "What was not looked at, by check."};
constexpr Metric kAreaStatus{"inforce_monitor_area", "1 for each area's status: checked, not-applicable or failed."};

// A zero says that it was looked for, so a check of an area that failed or did not run has none.
void add_checks(const Report& report, Metrics& metrics) {
  std::map<std::string_view, Counts> counts;
  for (const Check& check : report.checks()) {
    const auto area = std::ranges::find(report.areas(), split(check.id, '/')[0], &AreaOutcome::name);
    if (area != report.areas().end() && !area->has_failed) counts[check.id];
  }
  for (const Finding& finding : report.findings()) ++counts[finding.check][finding.verdict()];
  for (const auto& [check, own] : counts) {
    for (const Verdict verdict : kFaults)
      metrics.set(kByCheck, static_cast<double>(own[verdict]),
                  {{"check", std::string(check)}, {"verdict", std::string(name_of(verdict))}});
  }
}

void add_namespaces(const Report& report, Metrics& metrics) {
  std::map<std::string_view, Counts> counts;
  for (const Finding& finding : report.findings()) {
    if (!finding.object.namespace_name.empty()) ++counts[finding.object.namespace_name][finding.verdict()];
  }
  std::vector<std::pair<std::string_view, Counts>> ranked(counts.begin(), counts.end());
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& entry) { return entry.second.by_verdict; });
  if (ranked.size() > kMostNamespaces) {
    Counts rest;
    for (const auto& [name, own] : std::span(ranked).subspan(kMostNamespaces)) rest = rest + own;
    ranked.resize(kMostNamespaces);
    ranked.emplace_back("(other)", rest);
  }
  for (const auto& [name, own] : ranked) {
    for (const Verdict verdict : kFaults) {
      // Prometheus sets `namespace` itself, to the monitor's own.
      if (own[verdict] > 0)
        metrics.set(kByNamespace, static_cast<double>(own[verdict]),
                    {{"object_namespace", printable(name)}, {"verdict", std::string(name_of(verdict))}});
    }
  }
}

}  // namespace

std::string gauges_of(const Report& report) {
  Metrics metrics;
  add_checks(report, metrics);
  add_namespaces(report, metrics);
  metrics.set(kInForceCount, static_cast<double>(report.count(Verdict::kInForce)));
  metrics.set(kIgnoredCount, static_cast<double>(report.ignored()));
  std::map<std::string, double> gaps;
  for (const NotChecked& gap : report.not_checked()) ++gaps[std::string(gap.check)];
  for (const auto& [check, count] : gaps) metrics.set(kGaps, count, {{"check", check}});
  for (const AreaOutcome& area : report.areas())
    metrics.set(kAreaStatus, 1, {{"area", std::string(area.name)}, {"status", std::string(area.status())}});
  return metrics.text();
}

}  // namespace inforce::monitor
