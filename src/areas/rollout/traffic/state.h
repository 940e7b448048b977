// A release's Services and routes, cut down to what decisions need.
#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "areas/rollout/traffic/claim.h"
#include "base/time.h"

namespace inforce::rollout {

struct Router;

// A stored object, or null if there is none.
using Stored = std::shared_ptr<const Value>;

struct Backend {
  Stored service;
  bool is_claimed = false;
  std::string pin;
  bool is_intact = true;    // its spec is what the claim calls for
  bool is_current = false;  // its EndpointSlices go by its selector of now
  Count ready = 0;          // endpoints
  std::string stranger;     // a ready pod among them that is not of the pinned version, or not the workload's
};

// Where to ask a proxy whether it has loaded a route.
struct Witness {
  std::vector<std::string> names;  // by which --proxies may know the proxy; the first that it has counts
  std::string host;                // "" for any
};

struct Route {
  const Router* router = nullptr;
  std::string name;
  std::string description;  // such as "HTTPRoute web"
  Stored source;            // the owner's object
  std::vector<Stored> own;  // that we have made for it
  std::string problem;      // why its traffic can't be split as the steps declare
  bool is_void = false;     // it takes no requests any more, so nothing about it is left to prove

  bool is_touched = false;
  std::optional<Claim> claim;
  bool is_intact = true;  // its objects are what the claim calls for

  bool has_a_status = true;
  std::string why_unseen;      // its controller has not parsed this generation
  std::string why_unaccepted;  // or finds fault with it

  std::vector<Witness> witnesses;
  bool can_be_asked = false;  // --proxies names one of its proxies
  std::string unknown_proxy;  // a class that --proxies does not name
  std::string why_unloaded;   // by those that can be asked

  [[nodiscard]] std::optional<Share> share() const { return claim ? claim->share : std::nullopt; }
};

struct Traffic {
  Claim claim;               // of the release, with no pin
  bool is_declared = false;  // else these are left over from another spec, or from a Rollout that is gone
  std::string problem;       // with the Service
  std::string why_blind;     // some of what the release has changed can't be seen, so nothing may be taken away
  std::optional<Backend> stable;
  std::optional<Backend> canary;
  std::vector<Route> routes;
  std::chrono::seconds grace{3};
  Duration proved_for{};  // for which nothing has been lacking that a proof could ask

  [[nodiscard]] bool has_touched_a_route() const { return std::ranges::any_of(routes, &Route::is_touched); }
  [[nodiscard]] bool is_touched() const {
    return !why_blind.empty() || canary || (stable && stable->is_claimed) || has_touched_a_route();
  }
};

}  // namespace inforce::rollout
