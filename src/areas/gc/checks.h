// The checks of the gc area, and what they mean.
#pragma once

#include <span>
#include <string_view>

#include "check/finding.h"

namespace inforce::gc {

inline constexpr std::string_view kPolicySync = "gc/policy-sync";

std::span<const Check> checks();

}  // namespace inforce::gc
