// The gc area as `inforce check` sees it.
#pragma once

#include <string>

#include "check/report.h"

namespace inforce::gc {

struct CheckOptions {
  std::string policy;  // empty: there is nothing to judge
  std::string root;
  std::string ssh_config;
};

// On each of the policy's nodes; on this host if it names none, or with --root.
Status check(const CheckOptions& options, Report& report);

}  // namespace inforce::gc
