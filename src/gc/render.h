// The area's results, for people. Unless it is `full`, each fits a screen.
#pragma once

#include <string>

#include "gc/json.h"

namespace inforce::gc {

// A plan, or a job's record.
std::string render_job(const Json& job, bool is_full);
// A status, an install or an uninstall.
std::string render_policy(const Json& result, bool is_full);
std::string render_distribution(const Json& distribution);

std::string describe_drift(const Json& drift);

}  // namespace inforce::gc
