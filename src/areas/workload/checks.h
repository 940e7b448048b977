#pragma once

#include <span>

#include "check/finding.h"

namespace inforce::workload {

inline constexpr std::string_view kConfig = "workload/config";
inline constexpr std::string_view kReplicas = "workload/replicas";
inline constexpr std::string_view kAutoscaler = "workload/autoscaler";
inline constexpr std::string_view kImage = "workload/image";
inline constexpr std::string_view kSelector = "workload/selector";
inline constexpr std::string_view kSpread = "workload/spread";

std::span<const Check> checks();

}  // namespace inforce::workload
