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

// None if it is gone, or another has taken its name. It has its labels.
ApiResult<std::optional<Pod>> read_again(Client& client, const Pod& pod);

// Collects the pods of a list that someone else reads, so that one pass serves all.
class SharedPodList {
 public:
  SharedPodList(bool is_taken, bool keep_labels) : is_taken_(is_taken), keep_labels_(keep_labels) {}

  void start_over();
  void add(JsonView item);
  // The first call counts.
  void end(bool is_whole);
  // Reads the list, and shows the handler each pod too.
  ApiResult<void> fill(Client& client, const ListQuery& query, const ListHandler& handler);
  // Waits for the end. None unless the list was whole.
  std::optional<PodsByNode> take(EventLoop& loop);
  // Shows the handler each pod as it comes, until the end. False unless it has seen the whole list.
  bool follow(EventLoop& loop, const ListHandler& handler);

 private:
  bool is_taken_;
  bool keep_labels_;
  bool has_started_ = false;
  std::optional<bool> is_whole_;  // once it has ended
  std::optional<PodsByNode> pods_;
  const ListHandler* follower_ = nullptr;
};

}  // namespace inforce
