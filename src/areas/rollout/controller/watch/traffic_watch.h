// The Services and routes that releases have claimed, their endpoints, and the proxies' answers.
#pragma once

#include "areas/rollout/controller/actor.h"
#include "areas/rollout/controller/watch/lookups.h"
#include "areas/rollout/traffic/proxies.h"
#include "areas/rollout/traffic/routers/router.h"
#include "areas/rollout/traffic/services.h"
#include "kube/runtime/cache.h"

namespace inforce::rollout {

std::string lacks_the_right_to_watch(const Resource& resource);

// A watch that is forbidden, or whose kind is not served, turns off only the releases that need it.
class TrafficWatch {
 public:
  struct Handler {
    std::function<void(const std::string& key)> on_change;
    std::function<void(const std::string&)> warn;
  };

  TrafficWatch(Client& client, const Proxies& proxies, Lookups& lookups, Handler handler);

  // Sets `traffic`, and returns false while some of it is still being read. `why_no_pods` if those can't be watched.
  bool add_to(const std::string& key, Observed& observed, const std::string& why_no_pods);
  [[nodiscard]] bool shows(const Written& written) const;

 private:
  // Nothing here is needed after a restart: the proxies are asked again, and the grace period begins anew.
  struct Release {
    std::map<std::string, std::unique_ptr<WitnessProbe>> probes;
    std::string tokens;
    std::optional<EventLoop::Clock::time_point> proved_at;
    Alarm next_look;

    explicit Release(EventLoop& loop) : next_look(loop) {}
  };
  struct TurnedOff {
    std::string why;
    bool is_forbidden = false;  // otherwise it is not served
  };
  class Reader;

  Cache<Stored> watch(Client& client, const Resource& resource);
  void on_error(const Resource& resource, const ApiError& error);
  [[nodiscard]] const Cache<Stored>* cache_of(const Resource& resource) const;
  [[nodiscard]] bool is_settled() const;
  // If that keeps from it something that the release may have changed.
  [[nodiscard]] std::string why_unwatched(const Spec* spec) const;
  void time_the_proof(const std::string& key, Release& release, Traffic& traffic) const;

  EventLoop& loop_;
  const Proxies& proxies_;
  Lookups& lookups_;
  Handler handler_;
  std::map<std::string_view, TurnedOff> turned_off_;  // by the resource's name
  Cache<Stored> services_;
  Cache<Stored> http_routes_;
  Cache<Stored> ingresses_;
  Cache<Slice> slices_;
  std::map<std::string, Release> releases_;
};

}  // namespace inforce::rollout
