#include "areas/rollout/check/judge.h"

#include <algorithm>
#include <set>

#include "areas/rollout/check/remarks.h"
#include "areas/rollout/checks.h"
#include "base/text.h"
#include "kube/api/object.h"

namespace inforce::rollout {
namespace {

using std::chrono::seconds;

constexpr seconds kUsualDeadline{600};
// For a controller to take note of a change.
constexpr seconds kLongestLag{120};

Evidence status() { return {Basis::kReported, "the Rollout's status"}; }

// Argo's is a string, and was a hash before 0.10.
std::optional<Complaint> lag_of(const Value& rollout, Time now) {
  const auto observed = parse_integer(rollout["status"]["observedGeneration"].text);
  if (!observed || *observed >= ObjectMeta::of(rollout).generation) return std::nullopt;
  return Complaint{Conclusion::pending({last_spec_write_of(rollout), kLongestLag, now}, status()),
                   "its controller has not seen its last change"};
}

std::optional<Complaint> complaint_of_argo(const Value& rollout, Time now) {
  const Value& state = rollout["status"];
  const Value& invalid = condition_of(rollout, "InvalidSpec");
  const Value& progressing = condition_of(rollout, "Progressing");
  const std::string& phase = state["phase"].text;
  if (invalid.is_set() && invalid["status"].text != "False")
    return Complaint{Conclusion::drift(status()), "Argo says InvalidSpec: " + invalid["message"].text};
  if (state["abort"].is_true() || progressing["reason"].text == "RolloutAborted")
    return Complaint{Conclusion::warning(status()),
                     "it was aborted, so the template is not what runs: " + state["message"].text};
  if (phase == "Degraded")
    return Complaint{Conclusion::drift(status()), "Argo says Degraded: " + state["message"].text};
  if (progressing["status"].text == "False")
    return Complaint{Conclusion::drift(status()),
                     fmt::format("Argo says {}: {}", progressing["reason"].text, progressing["message"].text)};
  if (!is_among(phase, {"", "Healthy", "Progressing", "Paused"}))
    return Complaint{Conclusion::unknown(status()),
                     fmt::format("its phase is {}, which is not one that inforce knows", quote(phase))};
  for (const Value& pause : state["pauseConditions"].children) {
    const std::string& reason = pause["reason"].text;
    if (reason.starts_with("Inconclusive"))
      return Complaint{Conclusion::warning(status()), "Argo has paused it until someone decides: " + reason};
    if (!is_among(reason, {"CanaryPauseStep", "BlueGreenPause"}))
      return Complaint{Conclusion::unknown(status()),
                       fmt::format("it is paused for {}, which is no reason that inforce knows", quote(reason))};
  }
  return lag_of(rollout, now);
}

// Before its first release, Kruise's status names no version, or with an extra workload the one that was stable then.
bool had_no_canary_under_kruise(const Value& object, const Rollout& rollout, const Workload& workload,
                                std::span<const PodSet> sets) {
  const bool has_succeeded = condition_of(object, "Succeeded")["status"].text == "True";
  const bool names_other_pods = object["spec"]["strategy"]["canary"]["patchPodTemplateMetadata"].is_set();
  const bool is_untold = rollout.status.released.empty() && condition_of(object, "Succeeded").is_set();
  return !names_other_pods && !is_untold && had_no_canary(workload, sets, rollout.status.released) &&
         (has_succeeded || had_no_canary(workload, sets, rollout.status.stable_hash));
}

class Judge {
 public:
  Judge(const ClusterState& cluster, const std::string& flags) : cluster_(cluster), flags_(flags) {}

  Judgement run() && {
    for (const Value& object : cluster_.rollouts) judge_rollout(object);
    for (const Value& object : cluster_.argo_rollouts) judge_under_argo(object);
    for (const auto& [key, workload] : cluster_.workloads) {
      const bool is_held = workload.hold || (workload.is_held_by_kruise && workload.kind == Kind::kDeployment);
      if ((!is_held && workload.meta.trouble.empty()) || !cluster_.has_every_rollout || claimed_.contains(&workload))
        continue;
      const Remarks remarks{cluster_,
                            {.kind = std::string(name_of(workload.kind)),
                             .namespace_name = workload.meta.namespace_name,
                             .name = workload.meta.name,
                             .labels = std::make_shared<Labels>(workload.labels)},
                            out_};
      if (!is_held) {
        remarks.add(kAccess, Conclusion::unknown(), "it can't be read: " + workload.meta.trouble);
        continue;
      }
      const bool is_a_copy = workload.hold && workload.hold->is_copied_to(workload.meta.uid);
      remarks.add(kProtection, Conclusion::drift({Basis::kConfigured, "its annotations"}),
                  fmt::format("it is held for a release, and no Rollout is carrying that out; {}",
                              is_a_copy ? "it is a copy, as from a backup, and waits for its Rollout"
                                        : "a running controller would hand it back"));
    }
    return std::move(out_);
  }

 private:
  Remarks remarks_on(const Value& object, std::string kind) {
    return {cluster_,
            {.kind = std::move(kind),
             .namespace_name = object["metadata"]["namespace"].text,
             .name = name_of(object),
             .labels = std::make_shared<Labels>(to_labels(object["metadata"]["labels"]))},
            out_};
  }

  [[nodiscard]] std::span<const PodSet> sets_of(const std::string& uid) const {
    const auto found = cluster_.sets.find(uid);
    return found == cluster_.sets.end() ? std::span<const PodSet>() : found->second;
  }

  [[nodiscard]] std::span<const Pod> pods_of(const std::string& uid) const {
    const auto found = cluster_.pods.find(uid);
    return found == cluster_.pods.end() ? std::span<const Pod>() : found->second;
  }

  // `owner` is the UID of what owns its ReplicaSets.
  bool is_set_aside(const Remarks& remarks, const ObjectMeta& rollout, const Workload* workload,
                    const std::string& owner) const {
    const std::string trouble = !rollout.trouble.empty() ? "it can't be read: " + rollout.trouble
                                : owner.empty()          ? ""
                                                         : unreadable_among(workload, sets_of(owner));
    if (!trouble.empty()) remarks.add(kAccess, Conclusion::unknown(), trouble);
    return !trouble.empty();
  }

  [[nodiscard]] Release release_of(const Value& object, const Workload& workload,
                                   Result<StepComparison> comparison) const {
    Release release{std::move(comparison), sets_of(workload.meta.uid), workload.deadline, workload.unavailable_since,
                    lag_of(object, cluster_.time)};
    if (release.comparison && release.comparison->is_idle && workload.is_past_deadline)
      release.complaint = {Conclusion::drift({Basis::kReported, "the Deployment's status"}),
                           "the Deployment's own update is past its progressDeadlineSeconds"};
    return release;
  }

  void judge_under_inforce(const Remarks& remarks, const Value& object, const Rollout& rollout,
                           const Workload& workload) {
    const auto sets = sets_of(workload.meta.uid);
    const bool is_in_force = rollout.status.phase != Phase::kInitial;
    judge_protection_under_inforce(remarks, rollout, workload,
                                   rollout.status.phase == Phase::kHealthy && !workload.hold &&
                                       had_no_canary(workload, sets, rollout.status.released));
    judge_helm_hook(remarks, workload);
    if (workload.hold && !is_in_force) return;
    if (workload.hold) claimed_.insert(&workload);
    Release release = release_of(
        object, workload,
        workload.hold ? compare_under_inforce(rollout, workload, sets, pods_of(workload.meta.uid), cluster_.time)
                      : compare_idle(workload, sets));
    release.unavailable_since = std::max(release.unavailable_since, rollout.status.unwell_since);
    const std::string& message = rollout.status.message;
    const auto& analysis = rollout.status.analysis;
    const bool lacks_its_metrics = analysis && analysis->verdict == Outlook::kUnknown && !analysis->trouble.empty() &&
                                   rollout.status.reason != Reason::kDeadlineExceeded;
    const bool is_in_trouble = is_in_force && (message.starts_with(kTroubleLead) || !rollout.spec);
    if (is_in_trouble || (workload.hold && (rollout.status.reason == Reason::kStableLost ||
                                            rollout.status.reason == Reason::kUnreadable))) {
      release.complaint = {Conclusion::drift(status()), message};
    } else if ((workload.hold && rollout.status.reason == Reason::kAborted) || rollout.status.put_back) {
      release.complaint = {Conclusion::warning(status()), message};
    } else if (workload.hold && (rollout.status.reason == Reason::kAnalysisOverdue || lacks_its_metrics)) {
      release.complaint = {Conclusion::unknown(status()), message};
    } else if (workload.hold && (rollout.status.reason == Reason::kDeadlineExceeded ||
                                 rollout.status.reason == Reason::kAnalysisFailed)) {
      release.complaint = {Conclusion::drift(status()), message,
                           fmt::format("inforce{} rollout abort -n {} {}", flags_,
                                       name_word(rollout.meta.namespace_name), name_word(rollout.meta.name))};
    }
    judge_release(remarks, release);
  }

  // `deployment` is null for another kind of workload.
  void judge_under_kruise(const Remarks& remarks, const Value& object, const Rollout& rollout,
                          const Workload* workload) {
    const std::string& phase = object["status"]["phase"].text;
    if (workload != nullptr && !workload->hold) claimed_.insert(workload);
    if (std::ranges::count(kPhaseNames, phase) == 0) {
      remarks.add(kProtection, Conclusion::unknown(status()),
                  phase.empty() ? "it has no status, so no controller seems to have seen it"
                                : fmt::format("its phase is {}, which is not one that inforce knows", quote(phase)));
      return;
    }
    const auto sets = workload != nullptr ? sets_of(workload->meta.uid) : std::span<const PodSet>();
    const auto comparison = compare_under_kruise(object, workload, sets);
    if (workload == nullptr) {
      if (!comparison) {
        remarks.add(kCanaryCount, Conclusion::unknown(), comparison.error().message);
      } else if (rollout.status.phase != Phase::kHealthy) {
        remarks.add(kProtection, Conclusion::drift(status()),
                    fmt::format("it is not in force: Kruise says {}: {}", phase, rollout.status.message));
      } else {
        for (const std::string_view check : {kCanaryCount, kProtection})
          remarks.skip(check, fmt::format("its workload is a {}, and only Deployments are judged",
                                          object["spec"]["workloadRef"]["kind"].text));
        judge_leader_of_kruise(remarks);
      }
      return;
    }
    const bool is_idle = comparison && !*comparison;
    judge_protection_under_kruise(remarks, rollout, *workload,
                                  is_idle && had_no_canary_under_kruise(object, rollout, *workload, sets));
    Release release = release_of(object, *workload,
                                 !comparison ? Result<StepComparison>(tl::unexpected(comparison.error()))
                                             : comparison->value_or(compare_idle(*workload, sets)));
    if (is_idle && !release.comparison->last_progress && rollout.status.since != Time())
      release.comparison->last_progress = rollout.status.since;
    judge_release(remarks, release);
  }

  void judge_rollout(const Value& object) {
    const Rollout rollout = Rollout::read(object);
    if (rollout.meta.is_deleted) return;
    const Remarks remarks = remarks_on(object, "Rollout");
    if (rollout.is_disabled) {
      remarks.skip(kProtection, "it is disabled, so a change of its workload gets no canary");
      return;
    }
    const auto found = cluster_.workloads.find(rollout.workload_key());
    const bool is_judged = rollout.kind == Kind::kDeployment || cluster_.guards.runner_of(object) == Runner::kInforce;
    const Workload* workload = found == cluster_.workloads.end() || !is_judged ? nullptr : &found->second;
    const Value& own = object["status"]["inforce"];
    if (const auto gap = cluster_.unlisted.find(rollout.kind); is_judged && gap != cluster_.unlisted.end()) {
      claimed_.insert(workload);
      remarks.add(kAccess, Conclusion::unknown(), gap->second.message);
    } else if (is_set_aside(remarks, rollout.meta, workload, workload != nullptr ? workload->meta.uid : "")) {
      claimed_.insert(workload);
    } else if (count_in(own["version"]) > RolloutStatus::kVersion) {
      claimed_.insert(workload);
      remarks.add(kProtection, Conclusion::unknown(status()), "its status is from a later inforce than this one");
    } else if (workload == nullptr && (own.is_set() || (is_judged && !rollout.workload.empty()))) {
      remarks.add(kProtection, Conclusion::drift(),
                  rollout.workload.empty()
                      ? rollout.status.message
                      : fmt::format("its {} {} does not exist", name_of(rollout.kind), quote(rollout.workload)));
    } else if (own.is_set()) {
      judge_under_inforce(remarks, object, rollout, *workload);
      judge_traffic(remarks, traffic_declared_by(object, true), workload->deadline);
    } else if (cluster_.guards.runner_of(object) == Runner::kInforce) {
      remarks.add(kProtection, Conclusion::drift(status()),
                  "it is inforce's to run, and its controller has not taken it up");
    } else {
      judge_under_kruise(remarks, object, rollout, workload);
      judge_traffic(
          remarks,
          traffic_declared_by(object, false, workload != nullptr ? std::optional(workload->replicas) : std::nullopt),
          workload != nullptr ? workload->deadline : kUsualDeadline);
    }
  }

  void judge_under_argo(const Value& object) {
    const ObjectMeta meta = ObjectMeta::of(object);
    if (meta.is_deleted) return;
    const Remarks remarks = remarks_on(object, "Rollout.argoproj.io");
    if (is_set_aside(remarks, meta, nullptr, meta.uid)) return;
    const auto sets = sets_of(meta.uid);
    const auto deadline = parse_integer(object["spec"]["progressDeadlineSeconds"].text);
    Release release{tl::unexpected(Error{"its status names no version, so no controller seems to have taken it up"}),
                    sets, deadline ? seconds(*deadline) : kUsualDeadline, unavailable_since(object),
                    complaint_of_argo(object, cluster_.time)};
    if (!object["status"]["currentPodHash"].text.empty()) {
      const auto comparison = compare_under_argo(object, sets);
      release.comparison =
          comparison
              ? Result<StepComparison>(comparison->value_or(compare_idle_under_argo(object, sets, cluster_.time)))
              : tl::unexpected(comparison.error());
    }
    judge_protection_under_argo(remarks, object);
    judge_traffic(remarks, traffic_declared_by_argo(object), release.deadline);
    judge_release(remarks, release);
  }

  const ClusterState& cluster_;
  const std::string& flags_;
  std::set<const Workload*> claimed_;
  Judgement out_;
};

bool may_be_passing(const Finding& finding) {
  return finding.verdict() == Verdict::kDrift && finding.detail(kWebhookDetail).empty();
}

}  // namespace

std::multimap<std::string, DeclaredTraffic> ClusterState::declared_traffic() const {
  std::multimap<std::string, DeclaredTraffic> all;
  const auto add = [&](const Value& object, std::optional<DeclaredTraffic> declared) {
    if (declared) all.emplace(object["metadata"]["namespace"].text, std::move(*declared));
  };
  for (const Value& object : rollouts) add(object, traffic_declared_by(object, object["status"]["inforce"].is_set()));
  for (const Value& object : argo_rollouts) add(object, traffic_declared_by_argo(object));
  return all;
}

bool Judgement::has(Verdict verdict) const { return std::ranges::count(findings, verdict, &Finding::verdict) > 0; }

Judgement judge(const ClusterState& cluster, const std::string& flags) { return Judge(cluster, flags).run(); }

bool needs_a_second_look(const Judgement& judgement) { return std::ranges::any_of(judgement.findings, may_be_passing); }

void allow_for_change(Judgement& judgement, const Judgement& before, Time now) {
  // Without the amounts: a count that is off in a new way each time is still off.
  const auto key_of = [](const Finding& finding) {
    const ObjectRef& object = finding.object;
    return fmt::format("{} {} {} {}", finding.check, object.kind, object.namespace_name, object.name);
  };
  std::set<std::string> lasting;
  for (const Finding& finding : before.findings) {
    // What was pending then has reached its deadline since.
    if (finding.verdict() == Verdict::kDrift || finding.conclusion.deadline().value_or(now) < now)
      lasting.insert(key_of(finding));
  }
  for (Finding& finding : judgement.findings) {
    if (may_be_passing(finding) && !lasting.contains(key_of(finding)))
      finding.conclusion = Conclusion::pending({now, kSecondLook, now}, finding.conclusion.evidence());
  }
}

}  // namespace inforce::rollout
