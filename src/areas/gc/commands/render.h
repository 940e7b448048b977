// The area's results, for people. Unless it is `full`, each fits a screen.
#pragma once

#include <string>

#include "areas/gc/results/policy_sync.h"

namespace inforce::gc {

std::string render(const Plan& plan, bool is_full);
std::string render(const JobRecord& job, bool is_full);
std::string render(const PolicySync& sync, bool is_full);
std::string render(const ClusterSync& all, bool is_full);
std::string render(const InstallReport& report, bool is_full);
std::string render(const UninstallReport& report, bool is_full);
std::string render_distribution(const Json& distribution);

std::string describe_drift(const Difference& drift);

}  // namespace inforce::gc
