// workload/replicas, for a CronJob.
#pragma once

#include "areas/workload/judge/causes.h"

namespace inforce::workload {

// None for one that is suspended or being deleted.
std::optional<Finding> judge_cron_job(const Value& object, const Workload& workload, const Inventory& inventory,
                                      const Judging& judging, const FindRefusal& find_refusal);

}  // namespace inforce::workload
