// Reads Prometheus' answer to a range query. No I/O.
#pragma once

#include "areas/rollout/analysis/sampling.h"

namespace inforce::rollout {

// So many points before the first interval tell a series that has missed a scrape from one that is new.
inline constexpr int kPointsBefore = 3;

// The query must have run from kPointsBefore intervals before `from`, in steps of `interval`.
Result<std::vector<Reading>> read_series(std::string_view reply, Time from, std::chrono::seconds interval,
                                         std::size_t intervals);

}  // namespace inforce::rollout
