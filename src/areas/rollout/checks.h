#pragma once

#include <span>

#include "check/finding.h"

namespace inforce::rollout {

inline constexpr std::string_view kCanaryCount = "rollout/canary-count";
inline constexpr std::string_view kReplicaTotal = "rollout/replica-total";
inline constexpr std::string_view kAvailability = "rollout/availability";
inline constexpr std::string_view kProgress = "rollout/progress";
inline constexpr std::string_view kTraffic = "rollout/traffic";
inline constexpr std::string_view kProtection = "rollout/protection";
inline constexpr std::string_view kHelmHook = "rollout/helm-hook";
inline constexpr std::string_view kAccess = "rollout/access";

std::span<const Check> checks();

}  // namespace inforce::rollout
