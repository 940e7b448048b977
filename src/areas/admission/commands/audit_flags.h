// The flags that bound an audit.
#pragma once

#include <string>
#include <vector>

#include "areas/admission/audit/audit.h"
#include "check/cli/command_line.h"

namespace inforce::cli {

struct AuditFlags {
  std::vector<std::string> resources;  // each may hold several, with commas
  std::string rate = std::to_string(admission::AuditOptions::kUsualRate);
  std::string concurrency = std::to_string(admission::AuditOptions::kUsualConcurrency);
  std::string sample;

  void declare_bounds(Flags& flags);
  // With no scope yet.
  [[nodiscard]] Result<admission::AuditOptions> resolve() const;
};

}  // namespace inforce::cli
