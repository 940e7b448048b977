// Holds a route against the split that is declared, and against the routes that could take its requests. No I/O.
#pragma once

#include <set>
#include <span>

#include "areas/rollout/check/traffic/declared.h"

namespace inforce::rollout {

// Each returns the first fault, or "". `all` are the objects of that kind, in any namespace. `aliases` are the other
// Services in its namespace that lead to the workload's pods.
std::string fault_of_http_route(const Value& route, const DeclaredTraffic& declared, std::span<const Value> all,
                                const std::set<std::string>& aliases);
std::string fault_of_ingress(const Value& ingress, const DeclaredTraffic& declared, std::span<const Value> all,
                             const std::set<std::string>& aliases);

}  // namespace inforce::rollout
