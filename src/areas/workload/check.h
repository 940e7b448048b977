// Reads a cluster's workloads, and judges each list as it comes.
#pragma once

#include "areas/workload/config/history.h"
#include "check/area.h"

namespace inforce::workload {

struct CheckOptions {
  bool reads_secrets = false;
  std::chrono::seconds deadline{};
};

Status check(const CheckOptions& options, const Scope& scope, const RunContext& context, ConfigMemory& memory,
             Report& report);

}  // namespace inforce::workload
