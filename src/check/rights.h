// The rights that a command needs in a cluster. Each area says which, in its own rights.cpp.
#pragma once

#include <string>
#include <vector>

#include "base/result.h"

namespace inforce {

using Verbs = std::vector<std::string>;

struct Right {
  Verbs verbs;
  std::string resource;        // such as pods, pods/resize, deployments.apps, or a path such as /metrics
  std::string namespace_name;  // empty: everywhere
  std::string name;            // empty: any
};
using Rights = std::vector<Right>;

// How the command is going to be run.
struct RightsQuery {
  std::string namespace_name;  // empty for all
  std::vector<std::string> audited;
  std::vector<std::string> resources;  // of a witness, of the files to apply, or of policies' parameters
  std::string policy_file;
  std::string cron_job;
  bool is_in_cluster = false;  // the policy is
  std::string evidence;
  std::string agent_namespace = "inforce";
  std::vector<std::string> controllers;
  bool reads_secrets = false;
  bool is_on_the_node = false;
  bool resizes_by_patch = false;
};

using AddRights = Status (*)(const RightsQuery&, Rights&);

inline Status no_rights(const RightsQuery& /*query*/, Rights& /*rights*/) { return {}; }

// With no cluster to ask, a user's name for a resource must be the plural, and have its group unless that is plain.
Result<std::string> full_resource_name(const std::string& given);

// For resources as a user has named them.
Status add_on_each(const std::vector<std::string>& names, const Verbs& verbs, const std::string& namespace_name,
                   Rights& rights);

}  // namespace inforce
