// All that the controller knows of one kind of route. No I/O.
#pragma once

#include <functional>

#include "areas/rollout/traffic/state.h"
#include "kube/client/collection.h"

namespace inforce::rollout {

inline constexpr std::string_view kNginxPrefix = "nginx.ingress.kubernetes.io/";

// An error if it can't be told whether there is one.
using Find = std::function<Result<Stored>(const Resource&, const std::string& namespace_name, const std::string& name)>;

struct RouteQuery {
  std::string namespace_name;
  std::string name;
  Claim claim;                  // of the release
  std::vector<Share> shares;    // that its steps declare
  std::vector<Stored> claimed;  // the objects of the router's resource on which the release has a claim
  bool wants_witnesses = false;
};

struct RouteWrite {
  Request request;
  std::string version;   // of the object, before it
  std::string gone_uid;  // of an object that our watch then no longer has
};

struct Router {
  Resource resource;
  bool edits_in_place;  // the claim is on the owner's own route, and not on objects that we make beside it
  Route (*read)(const RouteQuery& query, const Find& find);
  // The next write toward that claim, which has a new token. With none, toward the route as its owner wrote it.
  RouteWrite (*write)(const Route& route, const std::optional<Claim>& claim);
};

const Router& http_route_router();
const Router& ingress_router();

// The name of an Ingress's class.
std::string class_of(const Value& ingress);
// A host that the pattern takes, which may start with "*.". Empty unless it is fit for a URL.
std::string host_within(std::string_view pattern);
// Whether some host meets both. An empty one takes all.
bool hosts_meet(std::string_view one, std::string_view other);

// Of an HTTPRoute: what its status lacks, for each of its parents. With `is_strict`, its backends count too.
std::string why_not_accepted(const Value& route, bool is_strict);

}  // namespace inforce::rollout
