// Notices when a retention resource is made, edited or deleted. It keeps no more of them than their generations.
#pragma once

#include <deque>
#include <map>

#include "kube/runtime/manager.h"
#include "kube/runtime/watcher.h"

namespace inforce::gc {

class Changes {
 public:
  Changes(const Client& original, const Log& log);

  // Both have been listed, so no later change is missed.
  [[nodiscard]] bool is_ready() const { return of_the_cluster_.is_listed && of_teams_.is_listed; }
  [[nodiscard]] bool is_stuck() const { return cluster_watcher_.is_stuck() || team_watcher_.is_stuck(); }

  // "" stands for the cluster's policies.
  [[nodiscard]] bool has(const std::string& namespace_name) const { return changed_.contains(namespace_name); }
  // The one that has waited longest, of those that have come to rest. An apply of several objects, or a
  // replacement of one, is over by then.
  [[nodiscard]] std::optional<std::string> next() const;
  void forget(const std::string& namespace_name);

 private:
  using Clock = EventLoop::Clock;
  using Generations = std::map<std::string, std::pair<std::string, std::string>>;  // by UID: a namespace, a generation

  struct Settling {
    Clock::time_point due;
    Clock::time_point latest;
  };

  struct Followed {
    Generations known;
    Generations before_the_list;
    bool is_listed = false;
  };

  WatchHandler handler_for(Followed& followed, const Log& log);
  void note(const std::string& namespace_name);

  Client client_;
  std::map<std::string, Settling> changed_;
  std::deque<std::string> order_;
  Followed of_the_cluster_;
  Followed of_teams_;
  Watcher cluster_watcher_;
  Watcher team_watcher_;
};

}  // namespace inforce::gc
