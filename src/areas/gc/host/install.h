// Installs a policy with its runner and units, and removes them. Each returns what it did, or with no `acts`, would do.
#pragma once

#include "areas/gc/host/installed.h"
#include "areas/gc/policy/policy.h"
#include "areas/gc/results/policy_sync.h"

namespace inforce::gc {

struct InstallOptions {
  InstallPaths paths;
  std::string runner;  // its path
  Access access;
  std::string server;
  bool acts = false;
};

// Killed at any point, it leaves the old release in use or the new one, and running it again completes it.
Result<InstallReport> install(const Policy& policy, const InstallOptions& options);
// Job records stay.
Result<UninstallReport> uninstall(const InstallPaths& paths, bool acts);

bool is_cured_by_install(const Difference& drift);

Result<PolicySync> policy_status(const Policy& policy, const InstallPaths& paths, const std::string& runner);

}  // namespace inforce::gc
