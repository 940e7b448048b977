// What the garbage collector would take along with some objects.
#pragma once

#include <set>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "client/discovery.h"
#include "gc/retention.h"

namespace inforce::gc {

using Uids = std::unordered_set<std::string>;

struct Dependants {
  std::vector<std::pair<const ApiResource*, std::optional<Uids>>> by_resource;  // none if we may not list it
  std::unordered_map<std::string, std::string> kept_roots;  // by UID, with the dependant that is marked to be kept
};

// Only of the kinds that are known to go with `resource`. `roots` are of that resource.
ApiResult<Dependants> find_dependants(Client& client, const Discovery& discovery, const ApiResource& resource,
                                      const std::vector<const Item*>& roots);

}  // namespace inforce::gc
