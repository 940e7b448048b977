// Installs a policy with its runner and units, and removes them. Each returns what it did, or with no `acts`, would do.
#pragma once

#include "gc/installed.h"
#include "gc/policy.h"

namespace inforce::gc {

struct InstallOptions {
  Places places;
  std::string runner;  // its path
  Access access;
  std::string server;
  bool acts = false;
};

// Killed at any point, it leaves the old release in use or the new one, and running it again completes it.
Result<Json> install(const Policy& policy, const InstallOptions& options);
// Job records stay.
Result<Json> uninstall(const Places& places, bool acts);

bool is_cured_by_install(const Json& drift);

// Holds `policySync`.
Result<Json> policy_status(const Policy& policy, const Places& places, const std::string& runner);

}  // namespace inforce::gc
