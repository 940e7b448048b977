#include "base/text.h"
#include "check/formats/formats.h"
#include "kube/runtime/server/metrics.h"

namespace inforce {
namespace {

constexpr Metric kTotals{"inforce_report_findings", "Findings by verdict, and those that are ignored."};
constexpr Metric kAreas{"inforce_report_area", "1 for each area's status: checked, not-applicable or failed."};
constexpr Metric kByObject{"inforce_report_object_findings",
                           "Listed findings by check, verdict and object. A workload stands for its pods."};
constexpr Metric kNotChecked{"inforce_report_not_checked", "What was not looked at, by check."};
constexpr Metric kTime{"inforce_report_timestamp_seconds", "When the report was made."};

}  // namespace

void write_prometheus(const Report& report, Time now, const Output& out) {
  Metrics metrics;
  for (const Verdict verdict : kVerdicts)
    metrics.set(kTotals, static_cast<double>(report.count(verdict)), {{"verdict", std::string(name_of(verdict))}});
  metrics.set(kTotals, static_cast<double>(report.ignored()), {{"verdict", "ignored"}});
  for (const AreaOutcome& area : report.areas())
    metrics.set(kAreas, 1, {{"area", std::string(area.name)}, {"status", std::string(area.status())}});
  std::map<Metrics::MetricLabels, double> counts;
  for (const Finding& finding : report.findings()) {
    const ObjectRef& object = finding.object;
    ++counts[{{"check", std::string(finding.check)},
              {"verdict", std::string(name_of(finding.verdict()))},
              {"namespace", printable(object.namespace_name)},
              {"object", printable(object.workload.empty() ? object.kind + "/" + object.name : object.workload)}}];
  }
  for (const auto& [labels, count] : counts) metrics.set(kByObject, count, labels);
  std::map<std::string, double> gaps;
  for (const NotChecked& gap : report.not_checked()) ++gaps[std::string(gap.check)];
  for (const auto& [check, count] : gaps) metrics.set(kNotChecked, count, {{"check", check}});
  metrics.set(kTime, static_cast<double>(now.time_since_epoch().count()));
  out(metrics.text());
}

}  // namespace inforce
