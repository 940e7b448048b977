// Follows what decides whether our webhook is called: its configuration, and the namespaces' labels.
#pragma once

#include <functional>

#include "areas/rollout/plan/plan.h"
#include "kube/client/matching.h"
#include "kube/runtime/cache.h"

namespace inforce::rollout {

// A watch that is forbidden, as under an older role, turns off only its own part.
class GuardWatch {
 public:
  struct Handler {
    std::function<void(const std::string& namespace_name)> on_change;  // empty: in any
    std::function<void()> on_settled;
    std::function<void(const std::string&)> warn;
  };

  GuardWatch(Client& client, Handler handler);

  // Whether each has been listed, or is known not to be had.
  [[nodiscard]] bool is_settled() const;
  [[nodiscard]] bool is_stuck() const {
    return (configurations_.is_stuck() && !configurations_are_off_) || (namespaces_.is_stuck() && !namespaces_are_off_);
  }
  // Sets `guard_version` and `why_unguarded`. It must have a workload.
  void add_to(Observed& observed) const;
  // None if they are not known.
  [[nodiscard]] std::optional<Labels> labels_of(const std::string& namespace_name) const;
  // Until then an API server may still go by the configuration before.
  [[nodiscard]] EventLoop::Clock::time_point loaded_at() const { return loaded_at_; }

 private:
  struct Configuration {
    std::string version;
    std::optional<Webhook> webhook;
  };
  struct Namespace {
    std::string name;
    Labels labels;
  };

  void on_error(std::string_view what, const ApiError& error, bool& is_off) const;

  Handler handler_;
  bool configurations_are_off_ = false;
  bool namespaces_are_off_ = false;
  EventLoop::Clock::time_point loaded_at_;
  Cache<Configuration> configurations_;
  Cache<Namespace> namespaces_;
};

}  // namespace inforce::rollout
