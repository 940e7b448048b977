// workload/image
#pragma once

#include "areas/workload/inventory/nodes.h"
#include "areas/workload/judge/judging.h"

namespace inforce::workload {

// Those of tags that run as more than one in a workload. Only then are the nodes needed.
std::set<std::string_view> digests_in_doubt(const Inventory& inventory);

void judge_images(const Inventory& inventory, const Nodes& nodes, const Judging& judging, Report& report);

}  // namespace inforce::workload
