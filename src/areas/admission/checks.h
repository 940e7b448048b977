// The checks of the admission area, and what they mean.
#pragma once

#include <span>
#include <string_view>

#include "check/finding.h"

namespace inforce::admission {

inline constexpr std::string_view kBypassed = "admission/bypassed";
inline constexpr std::string_view kUnmutated = "admission/unmutated";
inline constexpr std::string_view kBackend = "admission/backend";
inline constexpr std::string_view kCalls = "admission/calls";
inline constexpr std::string_view kCaBundle = "admission/ca-bundle";
inline constexpr std::string_view kSubresources = "admission/subresources";
inline constexpr std::string_view kResources = "admission/resources";
inline constexpr std::string_view kSelector = "admission/selector";
inline constexpr std::string_view kLockout = "admission/lockout";
inline constexpr std::string_view kBinding = "admission/binding";
inline constexpr std::string_view kParameters = "admission/parameters";
inline constexpr std::string_view kAction = "admission/action";
inline constexpr std::string_view kPodSecurity = "admission/pod-security";
inline constexpr std::string_view kQuota = "admission/quota";
inline constexpr std::string_view kLimitRange = "admission/limit-range";
inline constexpr std::string_view kSentinel = "admission/sentinel";
inline constexpr std::string_view kAccess = "admission/access";

std::span<const Check> checks();

}  // namespace inforce::admission
