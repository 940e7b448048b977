// The rights that each command needs. No I/O.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gc/policy.h"

namespace inforce {

struct Right {
  std::vector<std::string> verbs;
  std::string resource;        // such as pods, pods/resize, deployments.apps, or a path such as /metrics
  std::string namespace_name;  // empty: everywhere
  std::string name;            // empty: any
};

struct RightsQuery {
  std::string namespace_name;  // that the command is given; empty for all
  std::vector<std::string> audited;
  std::vector<std::string> resources;  // of a witness, of the files to apply, or of policies' parameters
  std::optional<gc::Policy> policy;
  bool is_on_the_node = false;
  bool resizes_by_patch = false;
};

// Such as "limits check".
std::vector<std::string> commands_with_rights();

Result<std::vector<Right>> rights_for(const std::string& command, const RightsQuery& query);

}  // namespace inforce
