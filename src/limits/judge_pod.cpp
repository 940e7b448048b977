#include "limits/judge_pod.h"

#include <algorithm>
#include <array>

#include "limits/checks.h"
#include "limits/compare.h"
#include "limits/kernel_units.h"
#include "limits/resize.h"

namespace inforce::limits {
namespace {

using Outcome = Comparison::Outcome;
using State = Container::State;

bool is_running(const Container& container) { return container.state == State::kRunning; }

std::ptrdiff_t troubles_in(const Judgement& judgement) {
  return std::ranges::count_if(judgement.findings,
                               [](const Finding& finding) { return finding.verdict != Verdict::kInForce; });
}

bool is_untouched(const Cgroup& cgroup) {
  const auto shares = cgroup[Knob::kShares].limit();
  return !cgroup[Knob::kMemory].has_value() && !cgroup[Knob::kQuota].has_value() &&
         (shares == 1024 || shares == 100 || shares == cadvisor_shares_of(100));
}

Limits declared_for(const Subject& subject, Basis basis) {
  return subject.container != nullptr ? container_limits(subject.pod, *subject.container, basis)
                                      : pod_limits(subject.pod, basis);
}

Limits variant_for(const Subject& subject, Basis basis) {
  return subject.container != nullptr ? variant_container_limits(subject.pod, *subject.container, basis)
                                      : variant_pod_limits(subject.pod, basis);
}

class PodJudge {
 public:
  PodJudge(const Pod& pod, const NodeFacts& node, Time now, const JudgeOptions& options)
      : pod_(pod), node_(node), now_(now), options_(options), pod_cgroup_(node.cgroup_of(pod)) {}

  Judgement run() && {
    if (std::string obstacle = obstacle_in(pod_); !obstacle.empty()) {
      out_.findings.push_back(finding_on(pod_, nullptr, kEvidence, Verdict::kUnknown, std::move(obstacle)));
      return std::move(out_);
    }
    const bool shows_containers =
        std::ranges::any_of(pod_.containers, [&](const Container& c) { return node_.cgroup_of(c) != nullptr; });
    // Once its containers are gone, the kubelet takes an ending pod's cgroup apart.
    if (pod_.is_terminating && !shows_containers) return std::move(out_);

    judge_cgroup(nullptr, pod_cgroup_);
    const Judgement of_pod_alone = pod_.runtime_class ? out_ : Judgement{};
    judge_containers();
    if (pod_.runtime_class && troubles_in(out_) > troubles_in(of_pod_alone) && looks_sandboxed()) {
      const bool lacks_new_container = out_.lacks_new_container;
      out_ = of_pod_alone;
      out_.lacks_new_container = lacks_new_container;
      out_.may_settle = out_.may_settle || !shows_containers;
      out_.findings.push_back(finding_on(pod_, nullptr, kEvidence, Verdict::kUnknown,
                                         fmt::format("the node holds no limits for the containers; if runtime class {} "
                                                     "is a sandbox such as gVisor or Kata, they are inside it",
                                                     *pod_.runtime_class)));
    }
    add_resize_finding(pod_, now_, options_, out_);
    return std::move(out_);
  }

 private:
  void judge_containers() {
    for (const Container& container : pod_.containers) {
      const bool should_have_a_status = pod_.phase == Pod::Phase::kRunning && container.role != Container::Role::kInit;
      if (is_running(container) || (container.state == State::kNoStatus && should_have_a_status)) {
        judge_cgroup(&container, node_.cgroup_of(container));
      }
    }
  }

  // Kata makes no cgroups for its containers, and gVisor makes empty ones, for cAdvisor to find.
  [[nodiscard]] bool looks_sandboxed() const {
    return pod_cgroup_ != nullptr && std::ranges::all_of(pod_.containers, [&](const Container& container) {
             const Cgroup* cgroup = node_.cgroup_of(container);
             return cgroup == nullptr || is_untouched(*cgroup);
           });
  }

  void judge_cgroup(const Container* container, const Cgroup* cgroup) {
    if (cgroup == nullptr) {
      if (!pod_.is_terminating) report_missing(container);
      return;
    }
    const Subject subject{pod_, container, *cgroup, node_};
    const Limits declared = declared_for(subject, Basis::kSpec);
    for (const ValueCheck& check : kValueChecks) {
      if (pod_.has_partitioned_cpu && (check.id == kCpuLimit || check.id == kCpuRequest)) continue;
      Comparison result = check.compare(subject, declared);
      if (result.outcome == Outcome::kMismatch) result = allow_for_variants(check, subject, std::move(result));
      if (result.outcome == Outcome::kMatch && container == nullptr && result.amounts.actual)
        result = check_reach(std::move(result));
      report(check, subject, std::move(result));
    }
  }

  void report_missing(const Container* container) {
    const NodeCgroups& kernel = node_.kernel;
    std::string reason =
        fmt::format("the {}'s cgroup is not in {}", container != nullptr ? "container" : "pod",
                    kernel.source == NodeCgroups::Source::kTree ? "the cgroup tree" : "the kubelet's metrics");
    if (container != nullptr && container->id.empty()) reason = "the pod's status gives no id for the container";
    if (!kernel.gap.empty()) {
      reason += ": " + kernel.gap;
    } else if (container == nullptr && !node_.has_any_observed_pod &&
               kernel.source != NodeCgroups::Source::kRuntimeMetrics) {
      reason += "; is this the right node's evidence?";
    }
    // A runtime's metrics never have the pod's own cgroup.
    out_.may_settle = out_.may_settle || container != nullptr || kernel.source != NodeCgroups::Source::kRuntimeMetrics;
    if (container != nullptr && pod_cgroup_ != nullptr && kernel.source == NodeCgroups::Source::kCadvisor &&
        std::chrono::abs(now_ - container->started) < kCadvisorFindsContainersWithin) {
      out_.lacks_new_container = true;
      reason += "; it has just started, and can take a minute to show there";
    }
    const std::string fix = kernel.source == NodeCgroups::Source::kTree ? "" : Fixes::read_on_node(pod_.node);
    for (const ValueCheck& check : kValueChecks) {
      if (check.id == kMemorySwap && !node_.accounts_for_swap) continue;
      out_.findings.push_back(finding_on(pod_, container, check.id, Verdict::kUnknown, reason, fix));
    }
  }

  [[nodiscard]] Comparison allow_for_variants(const ValueCheck& check, const Subject& subject,
                                              Comparison mismatch) const {
    Comparison variant = check.compare(subject, variant_for(subject, Basis::kSpec));
    if (variant.outcome != Outcome::kMatch) return mismatch;
    const auto is_capped_unasked = [&](const Container& container) {
      const Limits own = container_limits(pod_, container);
      return is_running(container) && !(check.id == kCpuLimit ? own.cpu : own.memory);
    };
    if (subject.container != nullptr || std::ranges::none_of(pod_.containers, is_capped_unasked)) return variant;
    return {Outcome::kHazard, mismatch.amounts,
            "a running init container or sidecar declares no limit, yet this kubelet caps the pod at the sum of the "
            "others"};
  }

  // The pod's values bind only what runs inside its cgroup.
  [[nodiscard]] Comparison check_reach(Comparison match) const {
    const bool reaches_all = std::ranges::all_of(pod_.containers, [&](const Container& container) {
      const Cgroup* cgroup = node_.cgroup_of(container);
      return cgroup == nullptr || lies_inside(*cgroup, *pod_cgroup_);
    });
    if (reaches_all) return match;
    return {Outcome::kHazard, match.amounts,
            "the containers run outside the pod's cgroup, as when the kubelet and the runtime use different cgroup "
            "drivers"};
  }

  static bool holds_old_value(const ValueCheck& check, const Subject& subject) {
    return check.compare(subject, declared_for(subject, Basis::kReported)).outcome == Outcome::kMatch ||
           check.compare(subject, variant_for(subject, Basis::kReported)).outcome == Outcome::kMatch;
  }

  void report(const ValueCheck& check, const Subject& subject, Comparison result) {
    out_.cpu_limits_are_off = out_.cpu_limits_are_off || result.outcome == Outcome::kSwitchedOff;
    if (result.outcome == Outcome::kSwitchedOff || result.outcome == Outcome::kNothingToJudge) return;
    if (result.outcome == Outcome::kUnreadable && pod_.is_terminating) return;
    if (result.outcome == Outcome::kMatch && !options_.lists_in_force) {
      ++out_.unlisted_in_force;
      return;
    }

    Finding finding = finding_on(pod_, subject.container, check.id, Verdict::kUnknown, std::move(result.reason));
    finding.evidence = evidence_of(node_.kernel, subject.cgroup, result.knob.value_or(check.knob));
    if (result.outcome == Outcome::kUnreadable) {
      out_.may_settle = true;
    } else if (result.outcome == Outcome::kAmbiguous) {
      finding.fix = Fixes::read_on_node(pod_.node);
    } else if (result.outcome == Outcome::kNeedsConfig) {
      finding.reason += "; its settings were not at hand (they take the right `get nodes/proxy`, or --kubelet-config)";
      finding.fix = options_.fixes.save_kubelet_config(pod_.node);
    } else {
      finding.amounts = result.amounts;
      decide(check, subject, result.outcome, finding);
    }
    out_.findings.push_back(std::move(finding));
  }

  void decide(const ValueCheck& check, const Subject& subject, Outcome outcome, Finding& finding) {
    if (outcome == Outcome::kMatch) {
      finding.verdict = Verdict::kInForce;
      if (finding.reason.empty()) finding.reason = "the kernel holds what is declared";
    } else if (outcome == Outcome::kHazard) {
      finding.verdict = Verdict::kWarning;
    } else if (auto explanation = excuse_for_mismatch(pod_, subject.container, holds_old_value(check, subject), now_)) {
      finding.verdict = explanation->verdict;
      finding.reason = std::move(explanation->reason);
    } else {
      finding.verdict = Verdict::kDrift;
      const bool is_granted =
          pod_.resize ? pod_.resize->stage == Resize::Stage::kInProgress : !holds_old_value(check, subject);
      out_.awaits_kubelet = out_.awaits_kubelet || !is_granted;
      finding.fix = is_granted ? Fixes::repair(pod_) : options_.fixes.describe(pod_);
    }
  }

  const Pod& pod_;
  const NodeFacts& node_;
  Time now_;
  const JudgeOptions& options_;
  const Cgroup* pod_cgroup_;
  Judgement out_;
};

}  // namespace

bool is_judged(const Pod& pod) {
  if (pod.phase == Pod::Phase::kPending) return std::ranges::any_of(pod.containers, is_running);
  return pod.phase != Pod::Phase::kEnded;
}

std::string obstacle_in(const Pod& pod) {
  if (pod.is_windows) return "the pod runs on Windows, which has no cgroups";
  const bool has_status = pod.phase != Pod::Phase::kNoStatus || std::ranges::any_of(pod.containers, is_running);
  if (has_status && (!pod.uid.empty() || pod.static_hash)) return "";
  return fmt::format(
      "the pod has no {}, so its cgroups can't be found; it takes the output of `kubectl get pods -o json`, not a "
      "manifest",
      has_status ? "metadata.uid" : "status");
}

Finding finding_on(const Pod& pod, const Container* container, std::string_view check, Verdict verdict,
                   std::string reason, std::string fix) {
  return {.check = check,
          .verdict = verdict,
          .object = {.kind = "Pod",
                     .namespace_name = pod.namespace_name,
                     .name = pod.name,
                     .container = container != nullptr ? container->name : "",
                     .node = pod.node,
                     .workload = pod.workload,
                     .labels = pod.labels},
          .reason = std::move(reason),
          .fix = std::move(fix)};
}

void add_resize_finding(const Pod& pod, Time now, const JudgeOptions& options, Judgement& out) {
  const bool kernel_disagrees = std::ranges::count(out.findings, Verdict::kDrift, &Finding::verdict) > 0;
  auto explanation = judge_resize(pod, kernel_disagrees, now);
  if (!explanation) return;
  Finding& finding = out.findings.emplace_back(finding_on(pod, nullptr, kResize, explanation->verdict,
                                                          std::move(explanation->reason), options.fixes.describe(pod)));
  finding.evidence = "the pod's status";
}

Judgement judge_pod(const Pod& pod, const NodeFacts& node, Time now, const JudgeOptions& options) {
  return is_judged(pod) ? PodJudge(pod, node, now, options).run() : Judgement{};
}

}  // namespace inforce::limits
