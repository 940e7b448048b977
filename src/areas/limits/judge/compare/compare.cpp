#include "areas/limits/judge/compare/compare.h"

#include <algorithm>

#include "areas/limits/judge/kernel_units.h"

namespace inforce::limits {
namespace {

using Outcome = Comparison::Outcome;
using Source = NodeCgroups::Source;

// The cAdvisor of kubelets 1.19 and 1.20 gives this for a cgroup v2 with no limit.
bool is_the_machines_memory(const NodeCgroups& kernel, const Reading& reading) {
  return kernel.source == Source::kCadvisor && kernel.version != 1 && reading.has_value() &&
         reading.value == kernel.memory_capacity;
}

Comparison explain_missing_quota(const CgroupInPod& subject, const Amounts& amounts) {
  const KubeletConfig settings = subject.node.settings();
  const bool may_be_exclusive = qualifies_for_exclusive_cpus(subject);
  if (may_be_exclusive && settings.cpu_manager_policy == "static")
    return {Outcome::kMatch, amounts, "exclusive CPUs take the place of a quota", {}, Basis::kConfigured};
  if (settings.cpu_cfs_quota == false) return {.outcome = Outcome::kSwitchedOff};
  const bool may_be_static = may_be_exclusive && !settings.cpu_manager_policy;
  if (may_be_static ||
      (!settings.cpu_cfs_quota && !subject.node.sets_quotas && !holds_a_quota(subject.pod, subject.node))) {
    return {Outcome::kNeedsConfig, amounts,
            fmt::format("the kernel enforces no CPU limit, which is as it should be if the kubelet has {}",
                        may_be_static ? "cpuManagerPolicy: static" : "cpuCFSQuota: false")};
  }
  return match_or_not(false, amounts, "CPU limit");
}

}  // namespace

bool qualifies_for_exclusive_cpus(const CgroupInPod& subject) {
  const auto has_whole_cpus = [](const Container& container) {
    const Millicores request = container.resources.cpu_request.millis();
    return request > 0 && request % 1000 == 0;
  };
  if (qos_class(subject.pod) != QosClass::kGuaranteed) return false;
  return subject.container != nullptr ? has_whole_cpus(*subject.container)
                                      : std::ranges::any_of(subject.pod.containers, has_whole_cpus);
}

bool holds_a_quota(const Pod& pod, const NodeFacts& node) {
  const auto has_one = [](const Cgroup* cgroup) { return cgroup != nullptr && (*cgroup)[Knob::kQuota].has_value(); };
  return has_one(node.cgroup_of(pod)) || std::ranges::any_of(pod.containers, [&](const Container& container) {
           return has_one(node.cgroup_of(container));
         });
}

const ValueCheck* value_check_of(const Finding& finding) {
  const auto* found = std::ranges::find_if(kValueChecks, [&](const ValueCheck& check) {
    return check.id == finding.check && (check.knob == Knob::kHigh) == !finding.detail("file").empty();
  });
  return found == kValueChecks.end() || !finding.amounts ? nullptr : found;
}

std::optional<CapAbove> cap_above(const CgroupInPod& subject, Knob knob, std::int64_t declared) {
  const NodeCgroups& kernel = subject.node.kernel;
  for (const Cgroup& ancestor : kernel.ancestors) {
    if (!lies_inside(subject.cgroup, ancestor)) continue;
    const auto cap = [&](Knob file, std::string_view what, const std::string& amount) {
      return CapAbove{fmt::format("the cgroup {}, above the pod, {} {}, which is below the declared limit",
                                  ancestor.path.empty() ? "/" : ancestor.path, what, amount),
                      evidence_of(kernel, ancestor, file)};
    };
    if (knob == Knob::kQuota && ancestor[knob].has_value() && ancestor[Knob::kPeriod].value > 0) {
      const Millicores allowed = millicores_of(ancestor[knob].value, ancestor[Knob::kPeriod].value);
      if (allowed < declared) return cap(knob, "caps CPU at", format_millicores(allowed));
    }
    for (const Knob file : {Knob::kMemory, Knob::kHigh}) {
      const Reading& reading = ancestor[file];
      // The same cAdvisor reads no CPU values.
      const bool stands_for_none = is_the_machines_memory(kernel, reading) && !ancestor[Knob::kPeriod].has_value();
      if (knob == Knob::kMemory && reading.has_value() && reading.value < declared && !stands_for_none &&
          !is_same_but_for_pages(declared, reading.value))
        return cap(file, file == Knob::kHigh ? "throttles memory at" : "caps memory at", format_bytes(reading.value));
    }
  }
  return std::nullopt;
}

Comparison unreadable(const CgroupInPod& subject, Knob knob) {
  const NodeCgroups& kernel = subject.node.kernel;
  const Reading& reading = subject.cgroup[knob];
  const std::string_view name = kernel.source == Source::kTree ? file_name(knob, kernel.version) : metric_name(knob);
  std::string reason = reading.state == Reading::State::kBroken
                           ? fmt::format("{} can't be used: {}", name, reading.problem)
                           : fmt::format("{} is missing{}{}", name, kernel.gap.empty() ? "" : ": ", kernel.gap);
  return {.outcome = Outcome::kUnreadable, .reason = std::move(reason), .knob = knob};
}

Comparison match_or_not(bool matches, const Amounts& amounts, std::string_view what) {
  if (matches) return {Outcome::kMatch, amounts};
  const auto spell = amounts.unit == Unit::kBytes ? &format_bytes : &format_millicores;
  return {Outcome::kMismatch, amounts,
          fmt::format(
              "{} is declared, but the kernel enforces {}",
              amounts.declared ? fmt::format("a {} of {}", what, spell(*amounts.declared)) : fmt::format("no {}", what),
              amounts.actual ? spell(*amounts.actual) : "none")};
}

Comparison compare_memory(const CgroupInPod& subject, const Limits& declared) {
  const Reading& shown = subject.cgroup[Knob::kMemory];
  if (!shown.is_known()) return unreadable(subject, Knob::kMemory);
  const bool stands_for_none = is_the_machines_memory(subject.node.kernel, shown) && declared.memory != shown.value;
  const Reading reading = stands_for_none ? Reading::unlimited() : shown;

  const bool matches = reading.has_value() ? declared.memory && is_same_but_for_pages(*declared.memory, reading.value)
                                           : !declared.memory || *declared.memory > kUnlimitedAbove;
  return match_or_not(matches, {declared.memory, reading.limit(), Unit::kBytes}, "memory limit");
}

Comparison compare_cpu_limit(const CgroupInPod& subject, const Limits& declared) {
  const Reading& quota = subject.cgroup[Knob::kQuota];
  const Reading& period = subject.cgroup[Knob::kPeriod];
  if (!quota.is_known())
    return unreadable(subject, period.state == Reading::State::kBroken ? Knob::kPeriod : Knob::kQuota);
  Amounts amounts{.declared = declared.cpu, .unit = Unit::kMillicores};
  if (!quota.has_value())
    return declared.cpu ? explain_missing_quota(subject, amounts) : Comparison{Outcome::kMatch, amounts};
  if (period.value <= 0) return unreadable(subject, Knob::kPeriod);
  amounts.actual = millicores_of(quota.value, period.value);
  return match_or_not(declared.cpu && is_quota_of(*declared.cpu, quota.value, period.value), amounts, "CPU limit");
}

Comparison compare_cpu_request(const CgroupInPod& subject, const Limits& declared) {
  const NodeCgroups& kernel = subject.node.kernel;
  const Reading& reading = subject.cgroup[Knob::kShares];
  if (!reading.has_value()) return unreadable(subject, Knob::kShares);

  const std::int64_t shares = shares_of(declared.cpu_request);
  const std::int64_t linear = linear_weight_of(shares);
  const bool is_container = subject.container != nullptr;
  const auto is_right_weight = [&](std::int64_t weight) {
    return weight == linear || (is_container && weight == curved_weight_of(shares));
  };

  Amounts amounts{shares, reading.value, Unit::kShares};
  bool matches = reading.value == shares;
  if (kernel.source == Source::kTree && kernel.version == 2) {
    amounts = {linear, reading.value, Unit::kWeight};
    matches = is_right_weight(reading.value);
  } else if (kernel.version != 1 && !matches) {
    // Where the metrics don't tell the version, a value is taken for a weight only if it is the right one.
    const std::int64_t weight = weight_behind_cadvisor_shares(reading.value);
    const bool is_converted = cadvisor_shares_of(weight) == reading.value;
    matches = is_converted && is_right_weight(weight);
    if (is_converted && (matches || kernel.version == 2)) amounts = {linear, weight, Unit::kWeight};
  }
  if (matches) return {Outcome::kMatch, {amounts.actual, amounts.actual, amounts.unit}};

  const std::int64_t curved = curved_weight_of(shares);
  const bool has_two = amounts.unit == Unit::kWeight && is_container && curved != linear;
  const std::string wanted = amounts.unit == Unit::kShares ? fmt::format("{} shares", shares)
                             : has_two ? fmt::format("weight {} or, with newer runtimes, {}", linear, curved)
                                       : fmt::format("weight {}", linear);
  const std::string request =
      declared.cpu_request == 0 ? "no CPU request" : "a CPU request of " + format_millicores(declared.cpu_request);
  return {Outcome::kMismatch, amounts,
          fmt::format("{} means {}, but the kernel holds {}", request, wanted, amounts.actual.value_or(0))};
}

}  // namespace inforce::limits
