// Reads the pods that a command is about.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "kube/api/pod/packed_pods.h"
#include "kube/api/pod/pod.h"
#include "kube/api/pod/pod_scope.h"
#include "kube/client/client.h"
#include "kube/client/list.h"

namespace inforce {

using PodsByNode = std::map<std::string, PackedPods>;

struct PodListing {
  bool keep_labels = false;
  std::function<bool(const Pod&)> keep;  // sees every pod, so it can also show progress
};

// Pods that have no node yet are under "". A pod that the scope names and that doesn't exist is a 404.
ApiResult<PodsByNode> list_pods(Client& client, const PodScope& scope, const PodListing& listing);

// Of the scope's pods, or of the one that it names.

// None if it is gone, or another has taken its name. It has its labels.
ApiResult<std::optional<Pod>> read_again(Client& client, const Pod& pod);

// Collects the pods of a list that someone else reads, so that one pass serves both.
class SharedPodList {
 public:
  explicit SharedPodList(bool keep_labels) : keep_labels_(keep_labels) {}

  void start_over() {
    if (!has_ended_) pods_.emplace();
  }
  void add(JsonView item);
  // The first call counts.
  void end(bool is_whole);
  // Waits for the end. None unless the list was whole.
  std::optional<PodsByNode> take(EventLoop& loop);

 private:
  bool keep_labels_;
  bool has_ended_ = false;
  std::optional<PodsByNode> pods_;
};

}  // namespace inforce
