#include "areas/limits/repair/repair_plan.h"

#include <algorithm>
#include <map>

#include "areas/limits/judge/compare/compare.h"
#include "areas/limits/judge/kernel_units.h"
#include "check/formats/words.h"
#include "node/linux/cgroup_writer.h"

namespace inforce::limits {
namespace {

constexpr Bytes kLeastHeadroom = Bytes{4} << 20;

const Container* container_of(const Pod& pod, const Finding& finding) {
  const auto found = std::ranges::find(pod.containers, finding.object.container, &Container::name);
  return found == pod.containers.end() ? nullptr : &*found;
}

// A container's weight counts only against its siblings', so it must be on the scale that theirs are.
bool siblings_have_curved_weights(const Pod& pod, const Container& own, const NodeFacts& node) {
  return std::ranges::any_of(pod.containers, [&](const Container& sibling) {
    const Cgroup* cgroup = node.cgroup_of(sibling);
    const std::int64_t shares = shares_of(container_limits(pod, sibling).cpu_request);
    return &sibling != &own && cgroup != nullptr && curved_weight_of(shares) != linear_weight_of(shares) &&
           (*cgroup)[Knob::kShares].limit() == curved_weight_of(shares);
  });
}

std::optional<std::int64_t> value_for(const CgroupInPod& subject, Knob knob, const Amounts& amounts) {
  if (knob == Knob::kHigh)
    return subject.container != nullptr ? right_memory_high(subject, container_limits(subject.pod, *subject.container))
                                        : std::nullopt;
  if (!amounts.declared || *amounts.declared > kUnlimitedAbove) return std::nullopt;
  if (knob == Knob::kQuota) {
    const auto period = subject.cgroup[Knob::kPeriod].limit();
    return quota_of(*amounts.declared, period > 0 ? *period : 100'000,
                    subject.container == nullptr && !unit_of(subject.cgroup).empty());
  }
  if (amounts.unit == Unit::kWeight && subject.container != nullptr &&
      siblings_have_curved_weights(subject.pod, *subject.container, subject.node))
    return curved_weight_of(shares_of(container_limits(subject.pod, *subject.container).cpu_request));
  return amounts.declared;
}

// With any property, systemd sets a scope's device rules anew. That drops the devices that a hook has added, and on v1
// denies all of them for a moment.
bool is_safe_through_systemd(const CgroupInPod& subject) {
  if (unit_of(subject.cgroup).empty()) return false;
  return subject.container == nullptr ||
         (subject.node.kernel.version != 1 && !subject.pod.has_devices && !subject.pod.runtime_class);
}

// Raise the pod, lower the containers, lower the pod, raise the containers. On v1, memory may never be above memsw.
std::pair<int, int> place_of(const Write& write) {
  const bool is_pods = write.cgroup.container_id.empty();
  const int phase = write.lowers() ? (is_pods ? 2 : 1) : (is_pods ? 0 : 3);
  const bool goes_first = write.knob == (write.lowers() ? Knob::kMemory : Knob::kSwap);
  return {phase, goes_first ? 0 : 1 + static_cast<int>(write.knob)};
}

std::string why_pod_is_left(const Pod& pod, const NodeFacts& node, const Judgement& judgement) {
  if (pod.is_terminating) return "the pod is being deleted";
  if (judgement.awaits_kubelet) return "the kubelet has not granted the pod's new values";
  if (std::ranges::count(judgement.findings, Verdict::kPending, &Finding::verdict) > 0)
    return "a resize of the pod is pending";
  // Ids come from the pod's status and a static pod's hash from an annotation, so each must bear the other out.
  const Cgroup* own = node.cgroup_of(pod);
  const auto is_inside = [&](const Container& container) {
    const Cgroup* cgroup = node.cgroup_of(container);
    return own != nullptr && cgroup != nullptr && lies_inside(*cgroup, *own);
  };
  const auto is_outside = [&](const Container& container) {
    return node.cgroup_of(container) != nullptr && !is_inside(container);
  };
  if (std::ranges::any_of(pod.containers, is_outside)) return "a container runs outside the pod's cgroup";
  if (pod.static_hash && std::ranges::none_of(pod.containers, is_inside))
    return "no container shows that the cgroup is this pod's";
  return "";
}

// What the kubelet may be set to do, for all that was read, and that would make the write wrong.
std::string assumed_setting(const Write& write, const CgroupInPod& subject) {
  const KubeletConfig stated = subject.node.stated_settings();
  if (write.knob == Knob::kQuota && write.lowers() && !write.old_value()) {
    if (!stated.cpu_manager_policy && qualifies_for_exclusive_cpus(subject))
      return "give it CPUs of its own (cpuManagerPolicy)";
    if (!stated.cpu_cfs_quota && !holds_a_quota(subject.pod, subject.node))
      return "enforce no CPU limits (cpuCFSQuota)";
  }
  const NodeCgroups& kernel = subject.node.kernel;
  const bool may_have_swap = kernel.swap_capacity ? *kernel.swap_capacity > 0 : stated.assumes_defaults;
  if (write.knob == Knob::kSwap && kernel.version == 2 && may_have_swap && !stated.swap_behavior &&
      subject.container != nullptr &&
      qualifies_for_limited_swap(subject, container_limits(subject.pod, *subject.container)))
    return "give it another share of swap (memorySwap.swapBehavior)";
  return "";
}

std::string why_refused(const Write& write, const Pod& pod, const NodeFacts& node, const RepairRules& rules) {
  if (write.lowers() && pod.static_hash)
    return "the kubelet runs a static pod by its manifest, and a LimitRange or a webhook may have changed only the "
           "mirror pod";
  if (std::string setting = assumed_setting(write, {pod, container_of(pod, write.finding), write.cgroup, node});
      !setting.empty())
    return fmt::format("the kubelet may be set to {}, which its /configz, or that key in --kubelet-config, would tell",
                       setting);
  if (!write.lowers() || !rules.usage_of || write.knob == Knob::kQuota || write.knob == Knob::kShares) return "";
  const auto usage = rules.usage_of(write.cgroup, write.knob);
  if (!usage) return "its usage can't be read, so a lower limit might kill it";
  if (write.knob != Knob::kSwap || node.kernel.version == 1) return why_too_tight(*write.value, *usage);
  return *usage > *write.value ? fmt::format("{} of swap is in use", format_bytes(*usage)) : "";
}

// On v1 the kernel takes no write that would put memory above memory and swap together.
bool is_blocked(const Write& write, const std::vector<Write>& earlier) {
  const bool is_memory = write.knob == Knob::kMemory;
  if (!is_memory && write.knob != Knob::kSwap) return false;
  const Knob other = is_memory ? Knob::kSwap : Knob::kMemory;
  const bool is_moved = std::ranges::any_of(
      earlier, [&](const Write& one) { return one.knob == other && one.cgroup.path == write.cgroup.path; });
  if (is_moved || !write.cgroup[other].is_known()) return false;
  const auto [memory, both] = is_memory ? std::pair(write.value, write.cgroup[other].limit())
                                        : std::pair(write.cgroup[other].limit(), write.value);
  return both && (!memory || (*memory > *both && !is_same_but_for_pages(*memory, *both)));
}

}  // namespace

std::string Write::summary() const {
  const Amounts& amounts = *finding.amounts;
  const bool is_weight = amounts.unit == Unit::kWeight;
  const bool is_high = knob == Knob::kHigh;
  return fmt::format("{}{} of {}: {} -> {}", finding.check, is_high ? " (memory.high)" : "",
                     cgroup.container_id.empty() ? "the pod" : part_of(finding),
                     format_amount(amounts.actual, amounts.unit),
                     format_amount(is_weight || is_high ? value : amounts.declared, amounts.unit));
}

std::string why_too_tight(Bytes limit, Bytes usage) {
  if (usage <= limit - std::max(limit / 10, kLeastHeadroom)) return "";
  return fmt::format("{} is in use, which is {} the limit of {}", format_bytes(usage),
                     usage > limit ? "above" : "too near", format_bytes(limit));
}

std::string key_of(const Pod& pod, const Finding& finding) {
  const Container* container = container_of(pod, finding);
  return fmt::format("{} {} {}{} {}", pod.uid, container != nullptr ? container->id : "", finding.check,
                     finding.detail("file"), finding.amounts ? finding.amounts->declared.value_or(-1) : 0);
}

RepairPlan plan_repair(const Pod& pod, const NodeFacts& node, Judgement judgement, const RepairRules& rules) {
  const std::string why_left = why_pod_is_left(pod, node, judgement);
  RepairPlan plan;
  const auto leave = [&](Finding finding, std::string_view why) {
    finding.reason += fmt::format("; left alone, as {}", why);
    if (finding.fix.is_repair) finding.fix = {};
    plan.left_alone.push_back(std::move(finding));
  };
  std::vector<Write> candidates;
  std::map<std::string_view, int> containers_too_high;  // by check
  for (Finding& finding : judgement.findings) {
    const ValueCheck* check = value_check_of(finding);
    if (finding.verdict() == Verdict::kInForce) continue;
    const bool is_too_high = finding.verdict() == Verdict::kDrift && finding.amounts && finding.amounts->declared &&
                             finding.amounts->actual.value_or(kUnlimitedAbove) > finding.amounts->declared;
    const bool is_a_limit_of_a_container =
        !finding.object.container.empty() && (finding.check == kMemoryLimit || finding.check == kCpuLimit);
    if (is_too_high && is_a_limit_of_a_container) ++containers_too_high[finding.check];
    if (!rules.is_wanted(pod, finding)) continue;
    if (finding.verdict() != Verdict::kDrift || check == nullptr) {
      plan.left_alone.push_back(std::move(finding));
    } else if (!why_left.empty()) {
      leave(std::move(finding), why_left);
    } else {
      const Container* container = container_of(pod, finding);
      const Cgroup& cgroup = *(container != nullptr ? node.cgroup_of(*container) : node.cgroup_of(pod));
      const CgroupInPod subject{pod, container, cgroup, node};
      const auto value = value_for(subject, check->knob, *finding.amounts);
      candidates.push_back({std::move(finding), cgroup, check->knob, value, is_safe_through_systemd(subject)});
    }
  }
  std::ranges::stable_sort(candidates, {}, &place_of);
  for (Write& write : candidates) {
    std::string why = why_refused(write, pod, node, rules);
    const bool is_pods = write.cgroup.container_id.empty();
    if (why.empty() && is_pods && write.lowers() && containers_too_high[write.finding.check] > 0)
      why = "a container stays above its own limit, and would take what its siblings are promised";
    if (why.empty() && node.kernel.version == 1 && is_blocked(write, plan.writes))
      why = "memory may not be above memory and swap together, and the other of the two stays";
    if (why.empty() && !is_pods && write.lowers() && write.knob != Knob::kHigh)
      --containers_too_high[write.finding.check];
    why.empty() ? plan.writes.push_back(std::move(write)) : leave(std::move(write.finding), why);
  }
  return plan;
}

}  // namespace inforce::limits
