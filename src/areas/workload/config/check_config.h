// Lists the ConfigMaps or the Secrets, and asks the API server what a doubtful one held before.
#pragma once

#include "areas/workload/config/config_findings.h"
#include "areas/workload/lister.h"

namespace inforce::workload {

struct ConfigOptions {
  SourceKind kind;
  bool may_read_secrets = false;
  bool has_times = false;  // see ConfigHistory::compare
};

// `memory` is null unless there will be another check.
ApiResult<void> check_config(const ConfigOptions& options, Lister& lister, const Inventory& inventory,
                             ConfigHistories* memory, ConfigFindings& findings);

}  // namespace inforce::workload
