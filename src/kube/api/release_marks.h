// The annotations that a workload has while a rollout controller holds it in mid-release.
#pragma once

#include <string_view>

namespace inforce {

inline constexpr std::string_view kHoldAnnotation = "inforce.dev/release";
inline constexpr std::string_view kKruiseInProgress = "rollouts.kruise.io/in-progressing";

}  // namespace inforce
