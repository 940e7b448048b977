// Runs the decide function for every Deployment that has a Rollout, for as long as it lives.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <string>

#include "areas/rollout/controller/actor.h"
#include "areas/rollout/controller/guard_watch.h"
#include "kube/runtime/cache.h"
#include "kube/runtime/events.h"
#include "kube/runtime/work_queue.h"

namespace inforce::rollout {

struct ControllerHooks {
  std::function<bool()> may_write;
  std::function<void(std::string_view level, const std::string& message)> log;
  std::function<void(std::string_view action, std::string_view result)> on_action;
};

inline constexpr std::array kWatchedKinds{"Rollout", "Deployment", "ReplicaSet"};

class Controller {
 public:
  Controller(const Client& original, ControllerHooks hooks);

  void for_each_rollout(const std::function<void(const Rollout&)>& visit) const { rollouts_.for_each(visit); }
  [[nodiscard]] std::size_t queue_depth() const { return queue_.depth(); }
  [[nodiscard]] bool has_whole_caches() const {
    return rollouts_.is_whole() && deployments_.is_whole() && sets_.is_whole() && guards_.is_settled();
  }
  // Whether the caches are whole, and follow the cluster.
  [[nodiscard]] bool is_in_sync() const {
    return has_whole_caches() && !rollouts_.is_stuck() && !deployments_.is_stuck() && !sets_.is_stuck() &&
           !guards_.is_stuck();
  }
  // How many objects are set aside, for each of kWatchedKinds.
  [[nodiscard]] std::array<std::size_t, 3> unreadable() const {
    return {rollouts_.unreadable(), deployments_.unreadable(), sets_.unreadable()};
  }

 private:
  // Nothing here is needed to go on after a restart.
  struct Memory {
    Written written;
    EventLoop::Clock::time_point written_at;
    std::string probed;  // the guard_version
    int failures = 0;
    std::string trouble;
  };

  template <class T>
  typename Cache<T>::Handler handler_for(const std::function<std::string(const T&)>& workload_name);
  [[nodiscard]] Observed observe(const std::string& key) const;
  [[nodiscard]] bool shows_the_last_write(const Memory& memory, const Observed& observed) const;
  void look_again_at(const std::string& namespace_name);
  void reconcile(const std::string& key);
  void on_failure(const std::string& key, const std::string& what, const ApiError& error);
  void tell_of_unreadable(const Resource& resource, const Value& object);
  void on_success(const std::string& key, const Decision& decision, const Observed& observed, bool told_of_trouble);
  void announce(const Rollout& rollout, const RolloutStatus& status, bool is_trouble);

  ControllerHooks hooks_;
  Client client_;
  Client watching_;  // a silent watch drops its connection, which must not take writes with it
  EventRecorder events_;
  WorkQueue queue_;
  Cache<Rollout> rollouts_;
  Cache<Workload> deployments_;
  Cache<PodSet> sets_;
  GuardWatch guards_;
  std::map<std::string, Memory> memories_;
};

}  // namespace inforce::rollout
