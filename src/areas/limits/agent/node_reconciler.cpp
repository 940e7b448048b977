#include "areas/limits/agent/node_reconciler.h"

#include <fmt/format.h>
#include <algorithm>

#include "areas/limits/checks.h"
#include "areas/limits/evidence/known_containers.h"
#include "areas/limits/evidence/readers/kubelets.h"
#include "areas/limits/judge/resize_state.h"
#include "base/optional.h"
#include "check/formats/words.h"

namespace inforce::limits {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::minutes kSettingsLast{1};
constexpr Duration kRetryPause = std::chrono::seconds(5);

std::string in_words(const std::vector<Finding>& findings) {
  std::vector<std::string> parts;
  parts.reserve(findings.size());
  for (const Finding& finding : findings)
    parts.push_back(
        fmt::format("{}: {}", finding.object.container.empty() ? "the pod" : part_of(finding), finding.reason));
  return fmt::format("{}", fmt::join(parts, "; "));
}

}  // namespace

class NodeReconciler::Pass {
 public:
  Pass(NodeReconciler& reconciler, Observation observation)
      : reconciler_(reconciler),
        options_(reconciler.options_),
        observation_(std::move(observation)),
        node_(observation_) {}

  PassSummary run() && {
    std::vector<Judgement> judgements = judge_all();
    if (settings_matter(judgements) && read_settings_if_old()) judgements = judge_all();
    for (std::size_t index = 0; index < judgements.size(); ++index)
      attend_to(observation_.pods[index], judgements[index]);
    if (std::ranges::any_of(judgements, &Judgement::cpu_limits_are_off))
      count(cpu_limits_off_finding(options_.node), "no quotas");
    for (const Cgroup* orphan : node_.orphans_beside(observation_.pods))
      count({.check = kOrphan, .conclusion = Conclusion::warning(), .object = {.node = options_.node}}, orphan->path);
    reconciler_.drifting_ = std::move(still_drifting_);
    if (const auto next = reconciler_.tracker_.end_pass(now_))
      again_after(std::chrono::ceil<Duration>(*next - Clock::now()));
    return std::move(summary_);
  }

 private:
  static Judgement judge_one(const Pod& pod, const NodeFacts& node, Time now) {
    return judge_pod(pod, node, now, {Fixes::for_cluster("")});
  }

  [[nodiscard]] std::vector<Judgement> judge_all() const {
    std::vector<Judgement> all;
    all.reserve(observation_.pods.size());
    for (const Pod& pod : observation_.pods) all.push_back(judge_one(pod, node_, observation_.time));
    return all;
  }

  [[nodiscard]] bool settings_matter(const std::vector<Judgement>& judgements) const {
    const auto has_such_a_finding = [&](const Judgement& judgement) {
      return judgement.has_a_throttle || std::ranges::any_of(judgement.findings, [&](const Finding& finding) {
               return hangs_on_settings(finding) && !options_.ignores.covers(finding);
             });
    };
    return reconciler_.kubelet_ || !options_.kubelet_files.is_empty() ||
           std::ranges::any_of(judgements, has_such_a_finding);
  }

  bool read_settings_if_old() {
    if (reconciler_.kubelet_read_at_ && now_ - *reconciler_.kubelet_read_at_ < kSettingsLast) return false;
    reconciler_.kubelet_read_at_ = now_;
    std::optional<Result<std::optional<KubeletConfig>>> settings;
    if (options_.kubelet_files.is_empty()) {
      ProxiedKubelets(reconciler_.client_).read_kubelet_config(options_.node, [&](std::optional<KubeletConfig> config) {
        settings = std::move(config);
      });
      reconciler_.client_.loop().run_until([&] { return settings.has_value(); });
    } else if (settings = load_kubelet_config(options_.kubelet_files); !*settings) {
      options_.log("warning", settings->error().message);
    }
    // While a kubelet restarts, its last settings are the best that is known.
    if (*settings && **settings) observation_.kubelet = reconciler_.kubelet_ = **settings;
    return true;
  }

  void again_after(Duration time) { summary_.again = lesser(summary_.again, time); }

  // Returns its episode once its grace is over.
  DriftTracker::Episode* ripe_episode(const Finding& finding, const std::string& key) {
    DriftTracker::Episode& episode = reconciler_.tracker_.note(
        finding.verdict() == Verdict::kDrift ? key : fmt::format("{} {}", key, name_of(finding.verdict())), now_);
    return episode.ripe_at <= now_ ? &episode : nullptr;
  }

  void count(const Finding& finding, const std::string& key) {
    if (options_.ignores.covers(finding)) {
      ++summary_.ignored;
      return;
    }
    const DriftTracker::Episode* episode = ripe_episode(finding, key);
    const bool stands = episode != nullptr && (finding.verdict() != Verdict::kDrift || episode->is_announced);
    if (stands && finding.verdict() == Verdict::kUnknown && summary_.first_unknown.empty())
      summary_.first_unknown = fmt::format("{}: {}", describe(finding.object), finding.reason);
    ++summary_.findings[{finding.check, stands ? finding.verdict() : Verdict::kPending}];
  }

  void attend_to(const Pod& pod, const Judgement& judgement) {
    if (!is_judged(pod) || pod.is_terminating) return;
    ++summary_.pods;
    std::map<std::string, DriftTracker::Episode*> ripe;
    bool is_settled = true;
    for (const Finding& finding : judgement.findings) {
      if (options_.ignores.covers(finding)) {
        // Drift that has come to be ignored has not ended.
        if (const auto told = reconciler_.drifting_.find(pod.uid);
            told != reconciler_.drifting_.end() && told->second.contains(key_of(pod, finding)))
          reconciler_.drifting_.erase(told);
        continue;
      }
      is_settled = is_settled && finding.verdict() == Verdict::kWarning;
      const std::string key = key_of(pod, finding);
      if (DriftTracker::Episode* episode = ripe_episode(finding, key);
          episode != nullptr && finding.verdict() == Verdict::kDrift)
        ripe.emplace(key, episode);
      if (finding.verdict() == Verdict::kPending)
        again_after(*finding.conclusion.deadline() - observation_.time + std::chrono::seconds(1));
    }
    if (std::ranges::any_of(ripe, [](const auto& entry) { return !entry.second->is_announced; }))
      confirm_and_announce(pod, ripe);
    for (const Finding& finding : judgement.findings) count(finding, key_of(pod, finding));
    std::erase_if(ripe, [](const auto& entry) { return !entry.second->is_announced; });
    if (options_.repairs && !ripe.empty()) repair(pod, judgement, ripe);
    if (!reconciler_.drifting_.contains(pod.uid)) return;
    if (is_settled) {
      reconciler_.repairer_.announce(pod, "LimitsInForce", "the kernel holds the declared limits again", false);
    } else {
      still_drifting_.insert(reconciler_.drifting_.extract(pod.uid));
    }
    reconciler_.repairer_.flush();
  }

  // A watch can be dead for a minute before that shows, so nothing is said on its word alone.
  void confirm_and_announce(const Pod& pod, const std::map<std::string, DriftTracker::Episode*>& ripe) {
    again_after(kRetryPause);
    if (is_cut_off_) return;
    const auto seen = reconciler_.repairer_.look_at(pod, observation_.kubelet);
    if (!seen) cut_off(seen.error());
    if (!seen || !*seen) return;
    const Pod& current = (*seen)->pods[0];
    std::vector<Finding> news;
    for (Finding& finding : judge_one(current, NodeFacts(**seen), (*seen)->time).findings) {
      const auto entry = ripe.find(key_of(current, finding));
      if (entry != ripe.end() && finding.verdict() == Verdict::kDrift &&
          !std::exchange(entry->second->is_announced, true))
        news.push_back(std::move(finding));
    }
    if (news.empty()) return;
    reconciler_.repairer_.announce(pod, "LimitsDrift", in_words(news), true);
    for (const Finding& finding : news) reconciler_.drifting_[pod.uid].insert(key_of(current, finding));
  }

  void repair(const Pod& pod, const Judgement& judgement, const std::map<std::string, DriftTracker::Episode*>& ripe) {
    const auto is_wanted = [&](const Pod& current, const Finding& finding) {
      const std::string key = key_of(current, finding);
      return finding.verdict() == Verdict::kDrift && finding.check != kResize && ripe.contains(key) &&
             !reconciler_.tracker_.is_contested(key) && !options_.ignores.covers(finding);
    };
    const auto explain = [&](std::vector<Finding> findings, const char* reason, std::string_view lead) {
      std::erase_if(findings, [&](const Finding& finding) {
        return std::exchange(ripe.at(key_of(pod, finding))->is_explained, true);
      });
      if (!findings.empty())
        reconciler_.repairer_.announce(pod, reason, fmt::format("{}{}", lead, in_words(findings)), true);
    };
    std::vector<Finding> contested;
    std::ranges::copy_if(judgement.findings, std::back_inserter(contested), [&](const Finding& finding) {
      return ripe.contains(key_of(pod, finding)) && reconciler_.tracker_.is_contested(key_of(pod, finding));
    });
    summary_.contested += contested.size();
    explain(
        contested, "RepairAbandoned",
        fmt::format(
            "{} repairs did not last, so something keeps changing it back, or the writes fail; it is now left alone: ",
            DriftTracker::kMostRepairs));
    RepairPlan plan = plan_on_node(options_.paths, pod, node_, judgement, is_wanted);
    explain(std::move(plan.left_alone), "RepairRefused", "");
    if (plan.writes.empty() || is_cut_off_) return;
    const Repair done = reconciler_.repairer_.repair(pod, observation_.kubelet, is_wanted);
    for (const Attempt& attempt : done.attempts) {
      summary_.attempts.push_back(attempt.state);
      reconciler_.tracker_.note_repair(key_of(pod, attempt.write.finding), now_);
    }
    if (done.error) cut_off(*done.error);
    again_after(done.attempts.empty() ? kRetryPause : Duration(0));
  }

  void cut_off(const Error& error) {
    is_cut_off_ = true;
    if (!reconciler_.client_.loop().is_interrupted()) options_.log("warning", error.message);
  }

  NodeReconciler& reconciler_;
  const ReconcilerOptions& options_;
  Observation observation_;
  NodeFacts node_;
  Clock::time_point now_ = Clock::now();
  PassSummary summary_;
  decltype(NodeReconciler::drifting_) still_drifting_;
  bool is_cut_off_ = false;  // one pod could not be read, so the rest need not each wait for that too
};

Result<PassSummary> NodeReconciler::pass(std::vector<Pod> pods) {
  Observation observation{.node = options_.node, .time = client_.now(), .pods = std::move(pods), .kubelet = kubelet_};
  observation.cgroups = std::make_shared<NodeCgroups>(TRY(read_tree_for(options_.paths.cgroup_root, observation.pods)));
  return Pass(*this, std::move(observation)).run();
}

}  // namespace inforce::limits
