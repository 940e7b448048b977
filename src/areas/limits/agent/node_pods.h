// The pods of one node, kept current by a watch.
#pragma once

#include <functional>
#include <map>

#include "kube/api/pod/pod.h"
#include "kube/runtime/watcher.h"

namespace inforce::limits {

class NodePods {
 public:
  struct Handler {
    // Only for a change in what is read of a pod, and when the pods stop or start being current.
    std::function<void()> on_change;
    std::function<void(const ApiError&)> on_error;
  };
  NodePods(Client& client, const std::string& node, bool keep_labels, Handler handler);

  // False from any error until the next whole list.
  [[nodiscard]] bool is_current() const { return is_current_; }
  [[nodiscard]] std::vector<Pod> all() const;

 private:
  Status take(WatchEvent::Type type, JsonView text);
  void set_current(bool is_current);

  bool keep_labels_;
  Handler handler_;
  std::map<std::string, Pod> pods_;  // by UID
  bool is_current_ = false;
  Watcher watcher_;
};

}  // namespace inforce::limits
