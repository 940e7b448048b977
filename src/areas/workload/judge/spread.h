// workload/spread
#pragma once

#include "areas/workload/inventory/nodes.h"
#include "areas/workload/inventory/pod_index.h"
#include "areas/workload/judge/judging.h"

namespace inforce::workload {

bool declares_spread(const Inventory& inventory);

void judge_spread(const Inventory& inventory, const Nodes& nodes, PodIndexes& indexes, const Judging& judging,
                  bool has_all_namespaces, Report& report);

}  // namespace inforce::workload
