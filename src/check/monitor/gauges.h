// What one pass has found, as Prometheus metrics. No I/O.
#pragma once

#include <string>

#include "check/report.h"

namespace inforce::monitor {

// Their number depends on the checks alone, and on no more than 100 namespaces.
std::string gauges_of(const Report& report);

}  // namespace inforce::monitor
