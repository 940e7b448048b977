#include "areas/limits/judge/node_facts.h"

#include <algorithm>

#include "node/cgroup/cgroup_path.h"

namespace inforce::limits {

namespace {

// How many containers of one kind have their swap capped.
struct SwapCaps {
  std::size_t capped = 0;
  std::size_t open = 0;

  // One alone, among several that are open, is the odd one out.
  [[nodiscard]] bool is_a_habit() const { return capped > 1 || (capped == 1 && open <= 1); }
};

}  // namespace

NodeFacts::NodeFacts(const Observation& observation) : kernel(*observation.cgroups), kubelet_(observation.kubelet) {
  for (const Cgroup& cgroup : kernel.cgroups) {
    if (cgroup.container_id.empty()) {
      pods_.emplace(cgroup.pod_uid, &cgroup);
    } else {
      containers_.emplace(cgroup.container_id, &cgroup);
    }
  }
  note_habits();
  has_any_observed_pod =
      std::ranges::any_of(observation.pods, [this](const Pod& pod) { return cgroup_of(pod) != nullptr; });
}

KubeletConfig NodeFacts::settings() const {
  return kubelet_ && kubelet_->assumes_defaults ? kubelet_->with_defaults() : stated_settings();
}

// A cgroup that is itself at fault must not pass for the rule, so its pod's cgroup or its spec has to bear it out.
void NodeFacts::note_habits() {
  SwapCaps limited;
  SwapCaps unlimited;
  for (const Cgroup& cgroup : kernel.cgroups) {
    accounts_for_swap = accounts_for_swap || cgroup[Knob::kSwap].state != Reading::State::kMissing;
    shows_memory_high = shows_memory_high || cgroup[Knob::kHigh].state != Reading::State::kMissing;
    if (cgroup.container_id.empty()) continue;
    const auto its_pod_has = [&](Knob knob) {
      const auto pod = pods_.find(cgroup.pod_uid);
      return pod != pods_.end() && (*pod->second)[knob].has_value();
    };
    sets_quotas = sets_quotas || (cgroup[Knob::kQuota].has_value() && its_pod_has(Knob::kQuota));
    if (!cgroup[Knob::kSwap].is_known()) continue;
    const bool is_limited =
        cgroup[Knob::kMemory].has_value() || cgroup.is_declared_limited || its_pod_has(Knob::kMemory);
    if (!is_limited && !cgroup[Knob::kMemory].is_known()) continue;
    SwapCaps& caps = is_limited ? limited : unlimited;
    ++(cgroup[Knob::kSwap].has_value() ? caps.capped : caps.open);
  }
  caps_swap_of_limited = limited.is_a_habit();
  caps_swap_of_unlimited = unlimited.is_a_habit();
}

const Cgroup* NodeFacts::cgroup_of(const Container& container) const {
  const auto found = containers_.find(container.id);
  return found == containers_.end() ? nullptr : found->second;
}

const Cgroup* NodeFacts::cgroup_of(const Pod& pod) const {
  const bool is_static = pod.static_hash && !pods_.contains(pod.uid);
  const auto [first, last] = pods_.equal_range(is_static ? *pod.static_hash : pod.uid);
  // A change of driver leaves an empty twin behind. The one that counts holds the containers.
  for (auto candidate = first; candidate != last; ++candidate) {
    for (const Container& container : pod.containers) {
      const Cgroup* inner = cgroup_of(container);
      if (inner != nullptr && lies_inside(*inner, *candidate->second)) return candidate->second;
    }
  }
  return first == last ? nullptr : first->second;
}

std::vector<const Cgroup*> NodeFacts::orphans_beside(const std::vector<Pod>& pods) const {
  std::unordered_set<std::string_view> owned;
  std::unordered_set<std::string_view> our_roots;
  for (const Pod& pod : pods) {
    if (const Cgroup* cgroup = cgroup_of(pod)) {
      owned.insert(cgroup->pod_uid);
      our_roots.insert(kubelet_root_of(cgroup->path));
    }
  }
  std::vector<const Cgroup*> orphans;
  for (const auto& [uid, cgroup] : pods_) {
    const bool is_ours = our_roots.empty() || our_roots.contains(kubelet_root_of(cgroup->path));
    if (is_ours && !owned.contains(uid)) orphans.push_back(cgroup);
  }
  std::ranges::sort(orphans, {}, &Cgroup::path);
  return orphans;
}

}  // namespace inforce::limits
