#include "areas/limits/judge/recheck_set.h"

#include <algorithm>

#include "areas/limits/checks.h"
#include "areas/limits/judge/judge.h"

namespace inforce::limits {
namespace {

std::string key_of(const Pod& pod) { return pod.namespace_name + "/" + pod.name; }

struct Trouble {
  std::string drift;
  bool has_unknown = false;
  bool may_settle = false;
  bool lacks_new_container = false;
};

Trouble trouble_with(const Pod& pod, const NodeFacts& node, Time now, const IgnoreList& ignores) {
  const Judgement judgement = judge_pod(pod, node, now, {Fixes::offline()});
  Trouble trouble;
  for (const Finding& finding : judgement.findings) {
    if (ignores.covers(finding)) continue;
    trouble.has_unknown = trouble.has_unknown || finding.verdict() == Verdict::kUnknown;
    // Without the actual value: one that something keeps changing is still drift.
    if (finding.verdict() == Verdict::kDrift) {
      const std::int64_t declared = finding.amounts ? finding.amounts->declared.value_or(-1) : 0;
      trouble.drift +=
          fmt::format("{} {} {} {}\n", finding.check, finding.detail("file"), finding.object.container, declared);
    }
  }
  if (!trouble.drift.empty()) {
    trouble.drift += pod.uid;
    for (const Container& container : pod.containers) trouble.drift += " " + container.id;
  }
  trouble.may_settle = judgement.may_settle && trouble.has_unknown;
  trouble.lacks_new_container = judgement.lacks_new_container && trouble.has_unknown;
  return trouble;
}

}  // namespace

bool RecheckSet::is_wanted(const Pod& pod) const {
  return is_judged(pod) && (is_first_read_ || pods_.contains(key_of(pod)));
}

bool RecheckSet::could_use_kubelet_config(const Observation& observation) const {
  if (!observation.cgroups || observation.kubelet) return false;
  const NodeFacts node(observation);
  const JudgeOptions options{Fixes::offline()};
  return std::ranges::any_of(observation.pods, [&](const Pod& pod) {
    if (!is_wanted(pod)) return false;
    const Judgement judgement = judge_pod(pod, node, observation.time, options);
    return judgement.has_a_throttle || std::ranges::any_of(judgement.findings, hangs_on_settings);
  });
}

void RecheckSet::sift(Observation& observation, Patience patience) {
  std::optional<NodeFacts> node;
  if (observation.cgroups) node.emplace(observation);
  if (node && has_whole_node_) {
    sift_orphans(observation, *node, patience);
  } else {
    orphans_.clear();
  }

  std::vector<Pod> settled;
  std::map<std::string, Suspect> still_suspect;
  for (Pod& pod : observation.pods) {
    if (!is_wanted(pod)) continue;
    Trouble trouble = node ? trouble_with(pod, *node, observation.time, *ignores_) : Trouble{};
    const bool is_new_drift =
        !trouble.drift.empty() && (is_first_read_ || pods_.at(key_of(pod)).drift != trouble.drift);
    if ((is_new_drift && patience.for_new_drift) || (trouble.may_settle && patience.for_settling) ||
        (trouble.lacks_new_container && patience.for_new_containers)) {
      std::string key = key_of(pod);
      still_suspect.emplace(std::move(key), Suspect{std::move(pod), std::move(trouble.drift)});
    } else {
      settled.push_back(std::move(pod));
    }
  }
  observation.pods = std::move(settled);
  pods_ = std::move(still_suspect);
  is_first_read_ = false;
}

void RecheckSet::sift_orphans(Observation& observation, const NodeFacts& node, Patience patience) {
  std::set<std::string> still_there;
  for (const Cgroup* cgroup : node.orphans_beside(observation.pods)) {
    // One that is new since the first read may well belong to a pod that is newer than the list.
    if (is_first_read_ || orphans_.contains(cgroup->path)) still_there.insert(cgroup->path);
  }
  orphans_ = std::move(still_there);
  if (patience.for_settling) return;
  observation.orphans.assign(orphans_.begin(), orphans_.end());
  orphans_.clear();
}

std::vector<Pod> RecheckSet::pods() const {
  std::vector<Pod> all;
  all.reserve(pods_.size());
  for (const auto& [key, suspect] : pods_) all.push_back(suspect.pod);
  return all;
}

}  // namespace inforce::limits
