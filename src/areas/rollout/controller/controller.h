// Runs the decide function for every workload that has a Rollout, for as long as it lives.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "areas/rollout/controller/nudges.h"
#include "areas/rollout/controller/watch/caches.h"
#include "kube/runtime/events.h"
#include "kube/runtime/work_queue.h"

namespace inforce::rollout {

struct ControllerHooks {
  std::function<bool()> may_write;
  std::function<void(std::string_view level, const std::string& message)> log;
  std::function<void(std::string_view action, std::string_view result)> on_action;
};

class Controller {
 public:
  Controller(const Client& original, const ReleaseOptions& options, ControllerHooks hooks);

  [[nodiscard]] const Caches& caches() const { return caches_; }
  [[nodiscard]] std::size_t queue_depth() const { return queue_.depth(); }

 private:
  // Nothing here is needed to go on after a restart.
  struct Memory {
    Written written;
    EventLoop::Clock::time_point written_at;
    std::string probed;  // the guard_version
    int failures = 0;
    std::string trouble;
  };

  void reconcile(const std::string& key);
  void rest(const std::string& key, std::optional<Time> wake_at, const Observed& observed, Time now);
  void on_failure(const std::string& key, const std::string& what, const ApiError& error);
  void tell_of_unreadable(const Resource& resource, const Value& object);
  void on_success(const std::string& key, const Decision& decision, const Observed& observed, bool told_of_trouble);
  void announce(const Rollout& rollout, const RolloutStatus& status, bool is_trouble);

  ControllerHooks hooks_;
  Client client_;
  Client watching_;  // a silent watch drops its connection, which must not take writes with it
  EventRecorder events_;
  WorkQueue queue_;
  Caches caches_;
  Sampler sampler_;
  Nudges nudges_;
  std::map<std::string, Memory> memories_;
};

}  // namespace inforce::rollout
