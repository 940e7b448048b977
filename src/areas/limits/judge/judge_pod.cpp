#include "areas/limits/judge/judge_pod.h"

#include <algorithm>
#include <array>

#include "areas/limits/checks.h"
#include "areas/limits/judge/compare/compare.h"
#include "areas/limits/judge/kernel_units.h"
#include "areas/limits/judge/resize_state.h"

namespace inforce::limits {
namespace {

using Outcome = Comparison::Outcome;
using State = Container::State;

bool is_running(const Container& container) { return container.state == State::kRunning; }

std::ptrdiff_t troubles_in(const Judgement& judgement) {
  return std::ranges::count_if(judgement.findings,
                               [](const Finding& finding) { return finding.verdict() != Verdict::kInForce; });
}

bool is_untouched(const Cgroup& cgroup) {
  const auto shares = cgroup[Knob::kShares].limit();
  return !cgroup[Knob::kMemory].has_value() && !cgroup[Knob::kQuota].has_value() &&
         (shares == 1024 || shares == 100 || shares == cadvisor_shares_of(100));
}

Limits declared_for(const CgroupInPod& subject, From from) {
  return subject.container != nullptr ? container_limits(subject.pod, *subject.container, from)
                                      : pod_limits(subject.pod, from);
}

Limits variant_for(const CgroupInPod& subject, From from) {
  return subject.container != nullptr ? variant_container_limits(subject.pod, *subject.container, from)
                                      : variant_pod_limits(subject.pod, from);
}

class PodJudge {
 public:
  PodJudge(const Pod& pod, const NodeFacts& node, Time now, const JudgeOptions& options)
      : pod_(pod), node_(node), now_(now), options_(options), pod_cgroup_(node.cgroup_of(pod)) {}

  Judgement run() && {
    if (std::string obstacle = obstacle_in(pod_); !obstacle.empty()) {
      out_.findings.push_back(finding_on(pod_, nullptr, kEvidence, Conclusion::unknown(), std::move(obstacle)));
      return std::move(out_);
    }
    if (node_.kernel.source == NodeCgroups::Source::kRuntimeMetrics) {
      out_.findings.push_back(finding_on(
          pod_, nullptr, kEvidence, Conclusion::unknown(),
          "the runtime serves these metrics, and gives the spec that it has stored, not what the kernel holds",
          Fixes::read_on_node(pod_.node)));
      add_resize_finding(pod_, now_, options_, out_);
      return std::move(out_);
    }
    const bool shows_containers =
        std::ranges::any_of(pod_.containers, [&](const Container& c) { return node_.cgroup_of(c) != nullptr; });
    // Once its containers are gone, the kubelet takes an ending pod's cgroup apart.
    if (pod_.is_terminating && !shows_containers) return std::move(out_);

    is_misclassed(pod_) ? report_class() : judge_cgroup(nullptr, pod_cgroup_);
    const Judgement of_pod_alone = pod_.runtime_class ? out_ : Judgement{};
    judge_containers();
    if (pod_.runtime_class && troubles_in(out_) > troubles_in(of_pod_alone) && looks_sandboxed()) {
      const bool lacks_new_container = out_.lacks_new_container;
      out_ = of_pod_alone;
      out_.lacks_new_container = lacks_new_container;
      out_.may_settle = out_.may_settle || !shows_containers;
      out_.findings.push_back(
          finding_on(pod_, nullptr, kEvidence, Conclusion::unknown(),
                     fmt::format("the node holds no limits that bind the containers; if runtime class {} "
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
             return cgroup == nullptr || is_untouched(*cgroup) || cgroup->is_empty;
           });
  }

  void judge_cgroup(const Container* container, const Cgroup* cgroup) {
    if (cgroup == nullptr) {
      if (!pod_.is_terminating) report_missing(container);
      return;
    }
    // cAdvisor also gives 0 for what it could not count, so its word needs a sign of a sandbox beside it.
    if (cgroup->is_empty && (*cgroup)[Knob::kMemory].is_known() &&
        (node_.kernel.source == NodeCgroups::Source::kTree || pod_.runtime_class)) {
      if (!pod_.is_terminating) report_empty(container);
      return;
    }
    const CgroupInPod subject{pod_, container, *cgroup, node_};
    out_.has_a_throttle = out_.has_a_throttle || (*cgroup)[Knob::kHigh].has_value();
    const Limits declared = declared_for(subject, From::kSpec);
    bool may_be_throttled = false;
    for (const ValueCheck& check : kValueChecks) {
      if (pod_.has_partitioned_cpu && (check.id == kCpuLimit || check.id == kCpuRequest)) {
        out_.not_checked.emplace(check.id,
                                 "OpenShift's workload partitioning has taken some pods' CPU out of their spec");
        continue;
      }
      Comparison result = check.compare(subject, declared);
      if (result.outcome == Outcome::kMismatch) result = allow_for_variants(check, subject, std::move(result));
      if (result.outcome == Outcome::kMatch && container == nullptr && result.amounts.actual)
        result = check_reach(std::move(result));
      // The right memory.max is not in force behind a wrong or unexplained memory.high, which is judged first.
      if (check.knob == Knob::kHigh)
        may_be_throttled = result.outcome != Outcome::kMatch && result.outcome != Outcome::kNothingToJudge;
      if (check.knob == Knob::kMemory && may_be_throttled && result.outcome == Outcome::kMatch) continue;
      if (result.outcome != Outcome::kMatch || !report_cap_above(check, subject, result.amounts))
        report(check, subject, std::move(result));
    }
  }

  // No write to a cgroup changes the class, so the pod's own values are not worth a finding each.
  void report_class() {
    out_.findings.push_back(finding_on(
        pod_, nullptr, kCpuRequest, Conclusion::drift({Basis::kReported, "status.qosClass"}),
        "it declares resources but was stored with the QoS class BestEffort, as an empty spec.resources can cause; so "
        "it has the least CPU weight, and is evicted first",
        options_.fixes.recreate(pod_)));
  }

  void report_empty(const Container* container) {
    out_.may_settle = true;
    out_.findings.push_back(finding_on(pod_, container, kEvidence,
                                       Conclusion::unknown({Basis::kMeasured, "cgroup.procs"}),
                                       "the container's cgroup holds no process, so its values bind nothing; it has "
                                       "ended, or runs in a sandbox or in another cgroup"));
  }

  // With no amounts, so that all the pods under one cap are one row. Returns whether there is one.
  bool report_cap_above(const ValueCheck& check, const CgroupInPod& subject, const Amounts& amounts) {
    auto cap = amounts.declared ? cap_above(subject, check.knob, *amounts.declared) : std::nullopt;
    if (!cap) return false;
    out_.findings.push_back(finding_on(pod_, subject.container, check.id,
                                       Conclusion::warning({Basis::kMeasured, std::move(cap->evidence)}),
                                       std::move(cap->reason)));
    return true;
  }

  void report_missing(const Container* container) {
    const NodeCgroups& kernel = node_.kernel;
    std::string reason =
        fmt::format("the {}'s cgroup is not in {}", container != nullptr ? "container" : "pod",
                    kernel.source == NodeCgroups::Source::kTree ? "the cgroup tree" : "the kubelet's metrics");
    if (container != nullptr && container->id.empty()) reason = "the pod's status gives no id for the container";
    if (!kernel.gap.empty()) {
      reason += ": " + kernel.gap;
    } else if (container == nullptr && !node_.has_any_observed_pod) {
      reason += "; is this the right node's evidence?";
    }
    out_.may_settle = true;
    if (container != nullptr && pod_cgroup_ != nullptr && kernel.source == NodeCgroups::Source::kCadvisor &&
        std::chrono::abs(now_ - container->started) < kCadvisorFindsContainersWithin) {
      out_.lacks_new_container = true;
      reason += "; it has just started, and can take a minute to show there";
    }
    const Fix fix = kernel.source == NodeCgroups::Source::kTree ? Fix{} : Fixes::read_on_node(pod_.node);
    for (const ValueCheck& check : kValueChecks) {
      if (check.knob == Knob::kHigh || (check.id == kMemorySwap && !node_.accounts_for_swap)) continue;
      out_.findings.push_back(finding_on(pod_, container, check.id, Conclusion::unknown(), reason, fix));
    }
  }

  [[nodiscard]] Comparison allow_for_variants(const ValueCheck& check, const CgroupInPod& subject,
                                              Comparison mismatch) const {
    Comparison variant = check.compare(subject, variant_for(subject, From::kSpec));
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

  static bool holds_old_value(const ValueCheck& check, const CgroupInPod& subject) {
    return check.compare(subject, declared_for(subject, From::kStatus)).outcome == Outcome::kMatch ||
           check.compare(subject, variant_for(subject, From::kStatus)).outcome == Outcome::kMatch;
  }

  void report(const ValueCheck& check, const CgroupInPod& subject, Comparison result) {
    out_.cpu_limits_are_off = out_.cpu_limits_are_off || result.outcome == Outcome::kSwitchedOff;
    if (result.outcome == Outcome::kSwitchedOff || result.outcome == Outcome::kNothingToJudge) return;
    if (result.outcome == Outcome::kUnreadable && pod_.is_terminating) return;
    if (result.outcome == Outcome::kNotShown) {
      out_.not_checked.emplace(check.id, std::move(result.reason));
      return;
    }
    if (result.outcome == Outcome::kMatch && !options_.lists_in_force) {
      ++out_.unlisted_in_force;
      return;
    }
    const Evidence evidence{result.basis, evidence_of(node_.kernel, subject.cgroup, result.knob.value_or(check.knob))};
    Finding finding =
        finding_on(pod_, subject.container, check.id, Conclusion::unknown(evidence), std::move(result.reason));
    if (check.knob == Knob::kHigh) finding.details.emplace_back("file", "memory.high");
    if (result.outcome == Outcome::kUnreadable) {
      out_.may_settle = true;
    } else if (result.outcome == Outcome::kAmbiguous) {
      finding.fix = Fixes::read_on_node(pod_.node);
    } else if (result.outcome == Outcome::kNeedsConfig) {
      finding.reason +=
          "; that setting was not at hand (it takes the right `get nodes/proxy`, or --kubelet-config with its drop-ins "
          "in --kubelet-config-dir)";
      finding.fix = options_.fixes.save_kubelet_config(pod_.node);
    } else {
      finding.amounts = result.amounts;
      decide(check, subject, result.outcome, evidence, finding);
    }
    out_.findings.push_back(std::move(finding));
  }

  void decide(const ValueCheck& check, const CgroupInPod& subject, Outcome outcome, const Evidence& evidence,
              Finding& finding) {
    if (outcome == Outcome::kMatch) {
      finding.conclusion = Conclusion::in_force(evidence);
      if (finding.reason.empty()) finding.reason = "the kernel holds what is declared";
    } else if (outcome == Outcome::kHazard) {
      finding.conclusion = Conclusion::warning(evidence);
    } else if (auto excuse =
                   excuse_for_mismatch(pod_, subject.container, holds_old_value(check, subject), now_, evidence)) {
      finding.conclusion = std::move(excuse->conclusion);
      finding.reason = std::move(excuse->reason);
      out_.awaits_kubelet = out_.awaits_kubelet || finding.verdict() == Verdict::kUnknown;
    } else {
      finding.conclusion = Conclusion::drift(evidence);
      const bool is_granted = pod_.resize ? pod_.resize->stage == Resize::Stage::kInProgress
                                          : !holds_old_value(check, subject) && !pod_level_is_ungranted(pod_);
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
  if (pod.trouble) return "the pod can't be read: " + *pod.trouble;
  if (pod.is_windows) return "the pod runs on Windows, which has no cgroups";
  const bool has_status = pod.phase != Pod::Phase::kNoStatus || std::ranges::any_of(pod.containers, is_running);
  if (has_status && (!pod.uid.empty() || pod.static_hash)) return "";
  return fmt::format(
      "the pod has no {}, so its cgroups can't be found; it takes the output of `kubectl get pods -o json`, not a "
      "manifest",
      has_status ? "metadata.uid" : "status");
}

Finding finding_on(const Pod& pod, const Container* container, std::string_view check, Conclusion conclusion,
                   std::string reason, Fix fix) {
  return {.check = check,
          .conclusion = std::move(conclusion),
          .object = {.kind = "Pod",
                     .namespace_name = pod.namespace_name,
                     .name = pod.name,
                     .container = container != nullptr ? container->name : "",
                     .node = pod.node,
                     .workload = pod.workload,
                     .labels = pod.labels,
                     .is_whole_pod = container == nullptr},
          .reason = std::move(reason),
          .fix = std::move(fix)};
}

void add_resize_finding(const Pod& pod, Time now, const JudgeOptions& options, Judgement& out) {
  const bool kernel_disagrees = std::ranges::count(out.findings, Verdict::kDrift, &Finding::verdict) > 0;
  auto explanation = judge_resize(pod, kernel_disagrees, now);
  if (!explanation) return;
  out.findings.push_back(finding_on(pod, nullptr, kResize, std::move(explanation->conclusion),
                                    std::move(explanation->reason), options.fixes.describe(pod)));
}

Judgement judge_pod(const Pod& pod, const NodeFacts& node, Time now, const JudgeOptions& options) {
  return is_judged(pod) ? PodJudge(pod, node, now, options).run() : Judgement{};
}

}  // namespace inforce::limits
