// A model of what kube-controller-manager does to the pods of a StatefulSet, and of a DaemonSet under OnDelete.
// tests/cluster/rollout/test_model.py holds it against the real one.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <ranges>
#include <string>

namespace inforce::rollout {

struct PodModel {
  enum class Policy { kOrderedReady, kParallel, kDaemonSet };
  struct Pod {
    std::string version;
    bool is_ready = false;
    bool is_terminating = false;
    int serial = 0;  // changes with anything else
  };

  Policy policy = Policy::kOrderedReady;
  std::int64_t size = 0;
  std::int64_t partition = 0;
  std::string current;  // the version that is made below the partition
  std::string latest;
  std::map<std::int64_t, Pod> pods;  // by ordinal, or by node
  int serials = 0;

  void terminate(Pod& pod) { pod = {pod.version, pod.is_ready, true, ++serials}; }

  // One pass.
  void sync() {
    const bool is_ordered = policy == Policy::kOrderedReady;
    for (std::int64_t place = 0; place < size; ++place) {
      const bool is_current = policy != Policy::kDaemonSet && place < partition;
      if (!pods.contains(place)) pods[place] = {.version = is_current ? current : latest, .serial = ++serials};
      if (is_ordered && !is_well(pods[place])) return;
    }
    const auto first_unwell = std::ranges::find_if(pods, [](const auto& entry) { return !is_well(entry.second); });
    for (auto entry = pods.rbegin(); entry != pods.rend() && entry->first >= size; ++entry) {
      Pod& pod = entry->second;
      const bool must_wait = is_ordered && !pod.is_ready && entry->first != first_unwell->first;
      if (!pod.is_terminating && !must_wait) terminate(pod);
      if (is_ordered) return;
    }
    for (std::int64_t place = size - 1; policy != Policy::kDaemonSet && place >= partition; --place) {
      Pod& pod = pods[place];
      if (pod.version != latest && !pod.is_terminating) terminate(pod);
      if (!is_well(pod)) return;
    }
  }

  void remove_terminating() {
    std::erase_if(pods, [](const auto& entry) { return entry.second.is_terminating; });
  }

  static bool is_well(const Pod& pod) { return pod.is_ready && !pod.is_terminating; }
};

}  // namespace inforce::rollout
