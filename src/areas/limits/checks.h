// The checks of the limits area, and what they mean.
#pragma once

#include <span>
#include <string_view>

#include "check/finding.h"

namespace inforce::limits {

inline constexpr std::string_view kMemoryLimit = "limits/memory-limit";
inline constexpr std::string_view kMemorySwap = "limits/memory-swap";
inline constexpr std::string_view kCpuLimit = "limits/cpu-limit";
inline constexpr std::string_view kCpuRequest = "limits/cpu-request";
inline constexpr std::string_view kResize = "limits/resize";
inline constexpr std::string_view kOrphan = "limits/orphan";
inline constexpr std::string_view kEvidence = "limits/evidence";

std::span<const Check> checks();

// Whether the kubelet's settings might change its verdict.
inline bool hangs_on_settings(const Finding& finding) {
  return finding.check == kCpuLimit || finding.check == kMemorySwap;
}

}  // namespace inforce::limits
