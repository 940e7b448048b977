// Notices as the PolicyReports of wgpolicyk8s.io. No I/O.
#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "base/document/document.h"
#include "check/monitor/notice.h"
#include "kube/api/resource.h"

namespace inforce::monitor {

inline constexpr Resource kPolicyReports{"wgpolicyk8s.io", "v1alpha2", "policyreports", "PolicyReport",
                                         Resource::Scope::kNamespaced};
inline constexpr Resource kClusterPolicyReports{"wgpolicyk8s.io", "v1alpha2", "clusterpolicyreports",
                                                "ClusterPolicyReport", Resource::Scope::kCluster};

// What each namespace's report holds; under "", the cluster's.
using PolicyReports = std::map<std::string, std::vector<Notice>>;

// `home` is the monitor's one namespace, or "". Its report is always there, and says whether the monitor can see. Any
// other is there only while it has findings.
PolicyReports wanted_reports(const Notices& now, const PolicyReports& stored, const std::string& home);

// Whether they differ by more than time alone changes.
bool differ(const std::vector<Notice>& one, const std::vector<Notice>& other);

// The report's `results` and `summary`.
nlohmann::json report_body(const std::vector<Notice>& notices, Time now);
std::vector<Notice> notices_in(const Value& report);

}  // namespace inforce::monitor
