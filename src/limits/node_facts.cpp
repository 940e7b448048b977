#include "limits/node_facts.h"

#include <algorithm>

#include "host/cgroup_path.h"

namespace inforce::limits {

bool lies_inside(const Cgroup& inner, const Cgroup& outer) {
  return inner.path.size() > outer.path.size() && inner.path.starts_with(outer.path) &&
         inner.path[outer.path.size()] == '/';
}

NodeFacts::NodeFacts(const Observation& observation) : kernel(*observation.cgroups), kubelet(observation.kubelet) {
  for (const Cgroup& cgroup : kernel.cgroups) {
    if (cgroup.container_id.empty()) {
      pods_.emplace(cgroup.pod_uid, &cgroup);
    } else {
      containers_.emplace(cgroup.container_id, &cgroup);
    }
    note_habits(cgroup);
  }
  has_any_observed_pod =
      std::ranges::any_of(observation.pods, [this](const Pod& pod) { return cgroup_of(pod) != nullptr; });
}

void NodeFacts::note_habits(const Cgroup& cgroup) {
  sets_quotas = sets_quotas || cgroup[Knob::kQuota].has_value();
  accounts_for_swap = accounts_for_swap || cgroup[Knob::kSwap].state != Reading::State::kMissing;
  if (cgroup.container_id.empty() || !cgroup[Knob::kSwap].has_value()) return;
  (cgroup[Knob::kMemory].has_value() ? caps_swap_of_limited : caps_swap_of_unlimited) = true;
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
