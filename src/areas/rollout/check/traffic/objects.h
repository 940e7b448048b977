// The Services, endpoints and routes by which `rollout/traffic` judges.
#pragma once

#include <map>

#include "areas/rollout/check/traffic/declared.h"
#include "areas/rollout/traffic/services.h"
#include "kube/client/client.h"

namespace inforce::rollout {

struct NamespacesTraffic {
  std::vector<Value> services;
  std::vector<Slice> slices;
  std::map<std::string, Labels> pods;  // by UID; only those of the versions in a split
};

struct TrafficObjects {
  std::map<std::string, ApiResult<NamespacesTraffic>> namespaces;
  // Of every namespace, if `has_every_route`: one may take another's requests.
  ApiResult<std::vector<Value>> http_routes;
  ApiResult<std::vector<Value>> ingresses;
  bool has_every_route = true;
};

// `declared` is by namespace. The routes are those of `routes_in`, or with "" all; or else of `fallback`.
TrafficObjects list_traffic(Client& client, const std::multimap<std::string, DeclaredTraffic>& declared,
                            const std::string& routes_in, const std::string& fallback);

// Null if there is none.
const Value* find_named(const std::vector<Value>& objects, std::string_view namespace_name, std::string_view name);

}  // namespace inforce::rollout
