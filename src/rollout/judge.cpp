#include "rollout/judge.h"

#include <algorithm>
#include <set>

#include "api/object.h"
#include "base/text.h"
#include "rollout/checks.h"

namespace inforce::rollout {
namespace {

class Judge {
 public:
  Judge(const Scene& scene, const std::string& flags) : scene_(scene), flags_(flags) {}

  std::vector<Finding> run() {
    for (const Node& object : scene_.rollouts) judge_rollout(object);
    for (const Node& object : scene_.argo_rollouts) {
      turn_to(object, "Rollout.argoproj.io");
      add(standing_under_argo(object, sets_of(Meta::of(object).uid)));
    }
    for (const auto& [place, deployment] : scene_.deployments) {
      if (!deployment.hold || !scene_.has_every_rollout || claimed_.contains(&deployment)) continue;
      object_ = {.kind = "Deployment", .namespace_name = place.first, .name = place.second};
      add(kProtection, Verdict::kDrift,
          "it is held for a release, and no Rollout is carrying that out; a running controller would hand it back");
    }
    return std::move(findings_);
  }

 private:
  void turn_to(const Node& object, std::string kind) {
    object_ = {.kind = std::move(kind),
               .namespace_name = object["metadata"]["namespace"].text,
               .name = name_of(object),
               .labels = std::make_shared<Labels>(to_labels(object["metadata"]["labels"]))};
  }

  [[nodiscard]] std::span<const ReplicaSet> sets_of(const std::string& uid) const {
    const auto found = scene_.sets.find(uid);
    return found == scene_.sets.end() ? std::span<const ReplicaSet>() : found->second;
  }

  Finding& add(std::string_view check, Verdict verdict, std::string reason) {
    return findings_.emplace_back(
        Finding{.check = check, .verdict = verdict, .object = object_, .reason = std::move(reason)});
  }

  void add(std::string_view check, const Tally& tally, const std::string& step, std::string_view what) {
    const Verdict verdict = tally.is_right        ? Verdict::kInForce
                            : tally.is_on_its_way ? Verdict::kPending
                                                  : Verdict::kDrift;
    Finding& finding = add(check, verdict,
                           fmt::format("{} calls for {} {}, and the ReplicaSets have {}", step,
                                       count_of(tally.declared, "pod"), what, tally.actual));
    finding.amounts = {tally.declared, tally.actual, Unit::kPods};
    finding.evidence = "spec.replicas of the ReplicaSets";
  }

  void add(const Result<std::optional<Standing>>& standing) {
    if (!standing) add(kCanaryCount, Verdict::kUnknown, standing.error().message);
    if (standing && !*standing) add(kCanaryCount, Verdict::kInForce, "no release is under way");
    if (!standing || !*standing) return;
    add(kCanaryCount, (*standing)->canaries, (*standing)->step, "of the template's version");
    add(kReplicaTotal, (*standing)->total, (*standing)->step, "in all");
  }

  void judge_protection(const Rollout& rollout, const Deployment& deployment) {
    if (!scene_.webhook) {
      const bool is_gone = scene_.webhook.error().is_not_found();
      add(kProtection, is_gone ? Verdict::kDrift : Verdict::kUnknown,
          is_gone ? "mutatingwebhookconfiguration/inforce is gone, so a new template would go to every pod; start the "
                    "controller, or delete the Rollout"
                  : scene_.webhook.error().message);
    } else if (rollout.status.phase == Phase::kInitial || rollout.status.phase == Phase::kDisabled) {
      add(kProtection, Verdict::kDrift, "it is not in force: " + rollout.status.message);
    } else {
      add(kProtection, deployment.is_managed ? Verdict::kInForce : Verdict::kDrift,
          deployment.is_managed ? "the webhook guards its Deployment"
                                : fmt::format("its Deployment lacks the label {}", kManagedLabel));
    }
  }

  void judge_release(const Rollout& rollout, const Deployment& deployment) {
    claimed_.insert(&deployment);
    add(std::optional(standing_under_inforce(rollout, deployment, sets_of(deployment.meta.uid), scene_.time)));
    if (rollout.status.reason == kAborted) add(kProgress, Verdict::kWarning, rollout.status.message);
    if (rollout.status.reason == kDeadlineExceeded) {
      add(kProgress, Verdict::kDrift, rollout.status.message).fix = fmt::format(
          "inforce{} rollout abort -n {} {}", flags_, name_word(object_.namespace_name), name_word(object_.name));
    }
  }

  void judge_rollout(const Node& object) {
    const Rollout rollout = Rollout::read(object);
    if (rollout.is_disabled || rollout.meta.is_deleted) return;
    turn_to(object, "Rollout");
    const auto found = scene_.deployments.find({rollout.meta.namespace_name, rollout.deployment});
    const Deployment* deployment = found == scene_.deployments.end() ? nullptr : &found->second;
    const bool is_ours = object["status"]["inforce"].is_set();
    if (deployment == nullptr && (is_ours || !rollout.deployment.empty())) {
      add(kProtection, Verdict::kDrift,
          rollout.deployment.empty() ? rollout.status.message
                                     : fmt::format("its Deployment {} does not exist", quote(rollout.deployment)));
    } else if (is_ours) {
      judge_protection(rollout, *deployment);
      if (deployment->hold && rollout.status.phase != Phase::kInitial) judge_release(rollout, *deployment);
    } else if (scene_.webhook) {
      add(kProtection, Verdict::kDrift, "it is inforce's to run, and its controller has not taken it up");
    } else if (object["status"]["phase"].text.empty()) {
      add(kProtection, Verdict::kUnknown, "it has no status, so no controller seems to have seen it");
    } else {
      add(standing_under_kruise(object, deployment,
                                deployment != nullptr ? sets_of(deployment->meta.uid) : std::span<const ReplicaSet>()));
    }
  }

  const Scene& scene_;
  const std::string& flags_;
  ObjectRef object_;
  std::set<const Deployment*> claimed_;
  std::vector<Finding> findings_;
};

}  // namespace

std::vector<Finding> judge(const Scene& scene, const std::string& flags) { return Judge(scene, flags).run(); }

void allow_for_change(std::vector<Finding>& findings, const std::vector<Finding>& before) {
  const auto key_of = [](const Finding& finding) {
    const ObjectRef& object = finding.object;
    return fmt::format("{} {} {} {} {}", finding.check, object.kind, object.namespace_name, object.name,
                       finding.reason);
  };
  std::set<std::string> lasting;
  for (const Finding& finding : before) {
    if (finding.verdict == Verdict::kDrift) lasting.insert(key_of(finding));
  }
  for (Finding& finding : findings) {
    if (finding.verdict == Verdict::kDrift && !lasting.contains(key_of(finding))) finding.verdict = Verdict::kPending;
  }
}

}  // namespace inforce::rollout
