// Decides which of a node's pods must be read again before a verdict stands. No I/O.
//
// Pods start, restart and end while a scan runs, and their status lags behind the kernel. So drift counts only when two
// reads in a row agree, and a missing or ownerless cgroup only when it has had time to settle.
#pragma once

#include <map>
#include <set>
#include <string>

#include "areas/limits/judge/node_facts.h"
#include "check/ignore.h"

namespace inforce::limits {

// What may still get another read.
struct Patience {
  bool for_new_drift = true;
  bool for_settling = true;
  bool for_new_containers = true;
};

class RecheckSet {
 public:
  RecheckSet(const IgnoreList& ignores, bool has_whole_node) : ignores_(&ignores), has_whole_node_(has_whole_node) {}

  // Whether the kubelet's settings might change a verdict.
  [[nodiscard]] bool could_use_kubelet_config(const Observation& observation) const;

  // Takes one read of the node, with its pods as they were listed just before. Leaves in it only what is now settled.
  void sift(Observation& observation, Patience patience);

  [[nodiscard]] bool is_empty() const { return pods_.empty() && orphans_.empty(); }
  // The pods as last read, for when they can't be listed again.
  [[nodiscard]] std::vector<Pod> pods() const;

 private:
  struct Suspect {
    Pod pod;
    std::string drift;  // what had drifted, in a form that can be compared
  };

  [[nodiscard]] bool is_wanted(const Pod& pod) const;
  void sift_orphans(Observation& observation, const NodeFacts& node, Patience patience);

  const IgnoreList* ignores_;
  bool has_whole_node_;
  bool is_first_read_ = true;
  std::map<std::string, Suspect> pods_;  // by namespace and name
  std::set<std::string> orphans_;
};

}  // namespace inforce::limits
