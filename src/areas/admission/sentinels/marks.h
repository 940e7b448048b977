// How a sentinel is told from a user's rule, and how it is known to be left over.
#pragma once

#include <string>

#include "kube/api/object.h"

namespace inforce::admission {

// On a sentinel its value is "true". On the dry-run object that a sentinel matches, it is a one-time value.
inline constexpr std::string_view kSentinelLabel = "inforce.dev/sentinel";
inline constexpr std::string_view kSentinelNamePart = "inforce-sentinel-";

// Letters and digits that no one can guess.
std::string one_time_word();

void mark_as_sentinel(Value& object, Time expiry);
bool is_sentinel(const Value& object);

// Its run has timed out by now, or was a process on this machine that is gone.
bool is_left_over(const Value& sentinel, Time now);

}  // namespace inforce::admission
