#include "areas/limits/judge/judge.h"

#include <algorithm>
#include <set>

#include "areas/limits/checks.h"
#include "areas/limits/judge/judge_pod.h"

namespace inforce::limits {
namespace {

ObjectRef node_ref(const std::string& node) { return {.kind = "Node", .name = node, .node = node}; }

ObjectRef whole_scope_of(const Observation& observation) {
  if (!observation.node.empty()) return node_ref(observation.node);
  const std::string& name = observation.gap.namespace_name;
  return {.kind = name.empty() ? "Cluster" : "Namespace", .name = name};
}

// The API server alone still tells of resizes.
Judgement judge_without_evidence(const Observation& observation, const JudgeOptions& options) {
  const Fix fix = options.fixes.close(observation.gap, observation.node);
  Judgement out;
  if (observation.pods.empty()) {
    out.findings.push_back(
        {.check = kEvidence, .object = whole_scope_of(observation), .reason = observation.gap.reason, .fix = fix});
  }
  for (const Pod& pod : observation.pods) {
    if (!is_judged(pod)) continue;
    const std::string obstacle = obstacle_in(pod);
    Judgement own;
    own.findings.push_back(obstacle.empty()
                               ? finding_on(pod, nullptr, kEvidence, Conclusion::unknown(), observation.gap.reason, fix)
                               : finding_on(pod, nullptr, kEvidence, Conclusion::unknown(), obstacle));
    add_resize_finding(pod, observation.time, options, own);
    std::ranges::move(own.findings, std::back_inserter(out.findings));
  }
  return out;
}

Finding orphan_finding(const std::string& node, const NodeCgroups& kernel, const Cgroup& cgroup) {
  const bool is_static = cgroup.pod_uid.find('-') == std::string::npos;  // a hash, not a UUID
  return {.check = kOrphan,
          .conclusion = Conclusion::warning({Basis::kMeasured, evidence_of(kernel, cgroup, Knob::kMemory)}),
          .object = node_ref(node),
          .reason = fmt::format("a cgroup is left for pod {}, which the API server doesn't know{}", cgroup.pod_uid,
                                is_static ? "; it may be a static pod whose mirror pod was refused" : ""),
          .fix = Fixes::search_kubelet_log(node, cgroup.pod_uid)};
}

}  // namespace

Finding cpu_limits_off_finding(const std::string& node) {
  return {.check = kCpuLimit,
          .conclusion = Conclusion::warning({Basis::kConfigured, "the kubelet's settings"}),
          .object = node_ref(node),
          .reason = "the kubelet has cpuCFSQuota: false, so the CPU limits that its pods declare are not enforced"};
}

std::optional<NotChecked> memory_high_gap(const Observation& observation) {
  const auto& kernel = observation.cgroups;
  if (!kernel || kernel->version == 1 || kernel->cgroups.empty() || observation.pods.empty()) return std::nullopt;
  if (kernel->source != NodeCgroups::Source::kTree)
    return NotChecked{kMemoryLimit,
                      "the kubelet's metrics don't show memory.high, which can throttle below a limit; --evidence "
                      "agent and --cgroup-root do"};
  const auto lacks_it = [](const Cgroup& cgroup) { return cgroup[Knob::kHigh].state == Reading::State::kMissing; };
  if (!std::ranges::all_of(kernel->cgroups, lacks_it)) return std::nullopt;
  return NotChecked{kMemoryLimit, "this copy of the cgroups has no memory.high, which can throttle below a limit"};
}

Judgement judge(const Observation& observation, const JudgeOptions& options) {
  if (!observation.cgroups) return judge_without_evidence(observation, options);
  const NodeFacts node(observation);
  Judgement out;
  for (const Pod& pod : observation.pods) {
    Judgement own = judge_pod(pod, node, observation.time, options);
    std::ranges::move(own.findings, std::back_inserter(out.findings));
    out.not_checked.merge(own.not_checked);
    out.unlisted_in_force += own.unlisted_in_force;
    out.cpu_limits_are_off = out.cpu_limits_are_off || own.cpu_limits_are_off;
  }
  const std::set<std::string_view> orphans(observation.orphans.begin(), observation.orphans.end());
  for (const Cgroup& cgroup : node.kernel.cgroups) {
    if (orphans.contains(cgroup.path)) out.findings.push_back(orphan_finding(observation.node, node.kernel, cgroup));
  }
  return out;
}

}  // namespace inforce::limits
