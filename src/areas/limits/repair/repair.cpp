#include "areas/limits/repair/repair.h"
#include "areas/limits/checks.h"

#include <algorithm>
#include <set>

namespace inforce::limits {

Result<Repairs> plan_repairs(const Sources& sources, const RunContext& context, const IgnoreList& ignores) {
  const JudgeOptions options{sources.is_offline() ? Fixes::offline() : Fixes::for_cluster(context.kubectl_flags)};
  Repairs repairs;
  const auto is_wanted = [&](const Pod& /*pod*/, const Finding& finding) {
    const bool is_ignored = ignores.covers(finding);
    repairs.ignored += is_ignored ? 1 : 0;
    return !is_ignored;
  };
  const auto plan = [&](Observation&& observation) {
    repairs.judged += observation.pods.size();
    if (!observation.cgroups) {
      for (Finding& finding : judge(observation, options).findings) {
        if (is_wanted({}, finding)) repairs.gaps.push_back(std::move(finding));
      }
      return;
    }
    const NodeFacts node(observation);
    for (const Pod& pod : observation.pods) {
      const std::size_t ignored_before = repairs.ignored;
      RepairPlan own = plan_on_node({sources.reader.cgroup_root}, pod, node,
                                    judge_pod(pod, node, observation.time, options), is_wanted);
      if (own.writes.empty() && own.left_alone.empty()) continue;
      const std::string command =
          Fixes::repair(pod).text() + (repairs.ignored > ignored_before ? ignores.as_flag() : "");
      Repair& repair = repairs.pods.emplace_back(PodRepair{pod, observation.kubelet, command}).repair;
      for (Write& write : own.writes) repair.attempts.push_back({std::move(write)});
      repair.left_alone = std::move(own.left_alone);
    }
  };
  TRY(observe(sources, context, ignores, ignores.needs_labels(), plan));
  std::ranges::sort(repairs.pods, {},
                    [](const PodRepair& one) { return std::tie(one.pod.namespace_name, one.pod.name); });
  return repairs;
}

void carry_out(Repairs& repairs, Repairer& repairer, const IgnoreList& ignores) {
  std::optional<Error> stopped;
  for (PodRepair& one : repairs.pods) {
    if (one.repair.attempts.empty()) continue;
    one.repair.error = stopped;
    if (stopped) continue;
    std::set<std::string> planned;
    for (const Attempt& attempt : one.repair.attempts) planned.insert(key_of(one.pod, attempt.write.finding));
    // Drift that was refused in the plan, or has come since, is only reported.
    std::vector<Finding> unplanned;
    const auto is_wanted = [&](const Pod& pod, const Finding& finding) {
      if (ignores.covers(finding)) return false;
      if (finding.verdict() != Verdict::kDrift || planned.contains(key_of(pod, finding))) return true;
      const auto is_the_same = [&](const Finding& other) {
        return other.check == finding.check && other.object.container == finding.object.container &&
               other.detail("file") == finding.detail("file");
      };
      if (std::ranges::any_of(unplanned, is_the_same)) return false;
      const auto refused = std::ranges::find_if(one.repair.left_alone, is_the_same);
      unplanned.push_back(refused != one.repair.left_alone.end() && refused->verdict() == Verdict::kDrift ? *refused
                                                                                                          : finding);
      return false;
    };
    Repair done = repairer.repair(one.pod, one.kubelet, is_wanted);
    // A cgroup that was there for the plan, and is not now, has ended before the pod's status says so.
    const auto lacks_its_cgroup = [](const Finding& finding) {
      return finding.verdict() == Verdict::kUnknown && (finding.evidence().empty() || finding.check == kEvidence);
    };
    if (std::ranges::none_of(one.repair.left_alone, lacks_its_cgroup)) std::erase_if(done.left_alone, lacks_its_cgroup);
    std::ranges::move(unplanned, std::back_inserter(done.left_alone));
    one.repair = std::move(done);
    stopped = one.repair.error;
  }
}

}  // namespace inforce::limits
