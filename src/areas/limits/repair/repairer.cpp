#include "areas/limits/repair/repairer.h"

#include <algorithm>
#include <set>

#include "areas/limits/evidence/known_containers.h"
#include "kube/client/pods.h"

namespace inforce::limits {
namespace {

using AttemptState = Attempt::State;

// The order holds only among the writes of one resource.
Knob resource_of(const Write& write) {
  return write.knob == Knob::kSwap || write.knob == Knob::kHigh ? Knob::kMemory : write.knob;
}

}  // namespace

std::string spell(const std::optional<std::int64_t>& value) { return value ? std::to_string(*value) : "max"; }

RepairPlan plan_on_node(const HostPaths& paths, const Pod& pod, const NodeFacts& node, Judgement judgement,
                        const FindingFilter& is_wanted) {
  RepairRules rules{is_wanted};
  if (!paths.cgroup_root.empty())
    rules.usage_of = [&](const Cgroup& cgroup, Knob knob) {
      return CgroupWriter(paths, node.kernel, cgroup).usage(knob);
    };
  return plan_repair(pod, node, std::move(judgement), rules);
}

Result<std::optional<Observation>> Repairer::look_at(const Pod& pod, const std::optional<KubeletConfig>& kubelet) {
  auto current =
      TRY(in_context(fmt::format("reading pod {}/{} again", pod.namespace_name, pod.name), read_again(client_, pod)));
  if (!current || !is_judged(*current) || current->is_terminating) return std::nullopt;
  Observation observation{.node = pod.node, .time = client_.now(), .pods = {std::move(*current)}, .kubelet = kubelet};
  observation.cgroups = std::make_shared<NodeCgroups>(TRY(read_tree_for(paths_.cgroup_root, observation.pods)));
  return observation;
}

Repair Repairer::repair(const Pod& pod, const std::optional<KubeletConfig>& kubelet, const FindingFilter& is_wanted) {
  Repair result;
  std::set<std::string> tried;
  std::set<Knob> failed;
  while (true) {
    const auto seen = look_at(pod, kubelet);
    if (!seen) result.error = seen.error();
    if (!seen || !*seen) break;
    const Pod& current = (*seen)->pods[0];
    const NodeFacts node(**seen);
    RepairPlan plan = plan_on_node(paths_, current, node,
                                   judge_pod(current, node, (*seen)->time, {Fixes::for_cluster("")}), is_wanted);
    const auto next = std::ranges::find_if(plan.writes, [&](const Write& write) {
      return !tried.contains(key_of(current, write.finding)) && !failed.contains(resource_of(write));
    });
    if (next == plan.writes.end()) {
      result.left_alone = std::move(plan.left_alone);
      for (Write& write : plan.writes) {
        write.finding.reason +=
            failed.contains(resource_of(write)) ? "; a write failed" : "; something changed it back at once";
        write.finding.fix = {};
        result.left_alone.push_back(std::move(write.finding));
      }
      break;
    }
    tried.insert(key_of(current, next->finding));
    const Attempt& attempt = result.attempts.emplace_back(carry_out(current, node.kernel, std::move(*next)));
    if (attempt.state == AttemptState::kFailed) failed.insert(resource_of(attempt.write));
  }
  flush();
  return result;
}

Attempt Repairer::carry_out(const Pod& pod, const NodeCgroups& kernel, Write write) {
  const CgroupWriter writer(paths_, kernel, write.cgroup);
  const bool is_in_a_copy = writer.is_a_copy();
  const std::string change =
      fmt::format("{} ({}: {} -> {}){}", write.summary(), write.finding.evidence(), spell(write.old_value()),
                  spell(write.value), is_in_a_copy ? ", in a copy of the tree, which changes no kernel" : "");
  // First, so that the old value is on record whatever happens next.
  log_("write", fmt::format("pod {}/{}: {}", pod.namespace_name, pod.name, change));
  const Status written = writer.write(write.knob, write.value, write.tells_systemd);
  if (written) {
    record(pod, "LimitRepaired", change, false);
    return {std::move(write), AttemptState::kDone, "", is_in_a_copy};
  }
  if (writer.is_gone()) return {std::move(write), AttemptState::kGone};
  announce(pod, "RepairFailed", fmt::format("{}: {}", write.summary(), written.error().message), true);
  return {std::move(write), AttemptState::kFailed, written.error().message};
}

void Repairer::record(const Pod& pod, std::string reason, std::string message, bool is_warning) {
  events_.record(
      {"v1", "Pod", pod.namespace_name, pod.name, pod.uid, std::move(reason), std::move(message), is_warning});
}

void Repairer::announce(const Pod& pod, std::string reason, const std::string& message, bool is_warning) {
  log_(is_warning ? "warning" : "info", fmt::format("pod {}/{}: {}", pod.namespace_name, pod.name, message));
  record(pod, std::move(reason), message, is_warning);
}

void Repairer::flush() {
  if (const auto sent = events_.flush(); !sent) log_("warning", "an Event was not stored: " + sent.error().message);
}

}  // namespace inforce::limits
