// All that the controller watches, filed under the key of the workload that it belongs to.
#pragma once

#include <array>

#include "areas/rollout/controller/actor.h"
#include "areas/rollout/controller/options.h"
#include "areas/rollout/controller/watch/guard_watch.h"
#include "areas/rollout/controller/watch/pod_watch.h"
#include "areas/rollout/controller/watch/traffic_watch.h"
#include "kube/runtime/cache.h"

namespace inforce::rollout {

inline constexpr std::array kWatchedKinds{"Rollout",     "Deployment", "ReplicaSet",
                                          "StatefulSet", "DaemonSet",  "ControllerRevision"};

// An older role lets it watch only Deployments. Then the other kinds are turned off, and nothing else is.
class Caches {
 public:
  struct Handler {
    std::function<void(const std::string& key)> on_change;
    std::function<void()> on_listed;
    std::function<void(const Resource&, const Value&)> on_unreadable;
    std::function<void(const std::string&)> warn;
  };

  Caches(Client& client, const ReleaseOptions& options, Handler handler);

  // Nothing may be decided until they are.
  [[nodiscard]] bool are_whole() const;
  // Whether they also follow the cluster.
  [[nodiscard]] bool are_in_sync() const;
  // None while what that kind of workload needs is being listed.
  std::optional<Observed> observe(const std::string& key, Time now);
  [[nodiscard]] bool show(const Written& written, const Observed& observed) const;

  void for_each_rollout(const std::function<void(const Rollout&)>& visit) const { rollouts_.for_each(visit); }
  // How many objects are set aside, for each of kWatchedKinds.
  [[nodiscard]] std::array<std::size_t, kWatchedKinds.size()> unreadable() const;
  [[nodiscard]] const GuardWatch& guards() const { return guards_; }
  [[nodiscard]] const PodWatch& pods() const { return pods_; }
  void give_up_labels(const std::string& key) { pods_.give_up_labels(key); }
  void look_up_again(const std::string& key) { lookups_.read_again(key); }

 private:
  template <class T>
  Cache<T> watch(Client& client, const Resource& resource, const Mask& mask, std::function<T(const Value&)> cut_down,
                 std::function<std::string(const T&)> key_of);
  Cache<Workload> watch_workloads(Client& client, Kind kind);
  void on_error(const Resource& resource, const ApiError& error);
  std::optional<Observed> observe_pods(const std::string& key, Time now);
  void add_analysis(const std::string& key, Observed& observed);
  void look_again_at(const std::string& namespace_name);
  [[nodiscard]] const Cache<Workload>& workloads_of(Kind kind) const;
  [[nodiscard]] bool is_off(const Resource& resource) const { return turned_off_.contains(resource.name); }

  const ReleaseOptions& options_;
  Handler handler_;
  std::set<std::string_view> turned_off_;  // the resources' names
  Cache<Rollout> rollouts_;
  Cache<Workload> deployments_;
  Cache<PodSet> sets_;
  Cache<Workload> stateful_sets_;
  Cache<Workload> daemon_sets_;
  Cache<PodSet> revisions_;
  GuardWatch guards_;
  PodWatch pods_;
  Lookups lookups_;
  TrafficWatch traffic_;
};

}  // namespace inforce::rollout
