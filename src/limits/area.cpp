#include "limits/area.h"

#include <set>

#include "base/text.h"
#include "limits/capture.h"
#include "limits/judge.h"

namespace inforce::limits {
namespace {

struct Coverage {
  std::size_t pods = 0;
  std::set<std::string> nodes;
  bool is_empty = true;

  void add(const Observation& observation) {
    is_empty = false;
    pods += observation.pods.size();
    if (!observation.node.empty()) nodes.insert(observation.node);
  }

  [[nodiscard]] std::string describe(const std::string& scope) const {
    if (is_empty) return "no running pods " + scope;
    return fmt::format("{} {}{}", count_of(pods, "running pod"), scope,
                       nodes.size() > 1 ? ", on " + count_of(nodes.size(), "node") : "");
  }
};

}  // namespace

Status check(const Sources& sources, const Surroundings& surroundings, Report& report) {
  const JudgeOptions options{sources.is_offline() ? Fixes::offline() : Fixes::for_cluster(surroundings.kubectl_flags),
                             report.lists_in_force()};
  Coverage coverage;
  std::set<std::string> nodes_without_cpu_limits;
  const auto add_to_report = [&](Observation&& observation) {
    coverage.add(observation);
    Judgement judgement = judge(observation, options);
    for (Finding& finding : judgement.findings) report.add(std::move(finding));
    report.count_in_force(judgement.unlisted_in_force);
    if (judgement.cpu_limits_are_off) nodes_without_cpu_limits.insert(observation.node);
  };
  const std::string scope =
      TRY(observe(sources, surroundings, report.ignores(), report.ignores().needs_labels(), add_to_report));
  for (const std::string& node : nodes_without_cpu_limits) report.add(cpu_limits_off_finding(node));
  report.add_area({"limits", !coverage.is_empty, coverage.describe(scope)});
  return {};
}

Result<Capture> capture(const Sources& sources, const Surroundings& surroundings) {
  Coverage coverage;
  CaptureWriter writer;
  std::set<std::string> gaps;
  const std::string scope = TRY(observe(sources, surroundings, IgnoreList(), true, [&](Observation&& observation) {
    coverage.add(observation);
    writer.add(observation);
    if (!observation.cgroups) gaps.insert(observation.gap.reason);
  }));
  return Capture{std::move(writer).finish(), coverage.describe(scope), {gaps.begin(), gaps.end()}};
}

}  // namespace inforce::limits
