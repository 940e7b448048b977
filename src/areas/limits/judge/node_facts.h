// A node's cgroups, indexed by their owners, and what they show of the habits of its kubelet and runtime.
#pragma once

#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "areas/limits/evidence/observation.h"

namespace inforce::limits {

class NodeFacts {
 public:
  // The observation must have cgroups, and must outlive this.
  explicit NodeFacts(const Observation& observation);

  [[nodiscard]] const Cgroup* cgroup_of(const Pod& pod) const;
  [[nodiscard]] const Cgroup* cgroup_of(const Container& container) const;
  // `pods` must be all of the node's.
  [[nodiscard]] std::vector<const Cgroup*> orphans_beside(const std::vector<Pod>& pods) const;

  const NodeCgroups& kernel;
  // The kubelet's settings as they were read, and with the defaults that a verdict may assume.
  [[nodiscard]] KubeletConfig stated_settings() const { return kubelet_.value_or(KubeletConfig{}); }
  [[nodiscard]] KubeletConfig settings() const;

  bool has_any_observed_pod = false;

  // A value that one cgroup lacks is drift if its neighbours show that this node sets it.
  bool sets_quotas = false;
  bool shows_memory_high = false;
  bool accounts_for_swap = false;
  bool caps_swap_of_limited = false;
  bool caps_swap_of_unlimited = false;

 private:
  void note_habits();

  const std::optional<KubeletConfig>& kubelet_;
  std::unordered_multimap<std::string_view, const Cgroup*> pods_;
  std::unordered_map<std::string_view, const Cgroup*> containers_;
};

}  // namespace inforce::limits
