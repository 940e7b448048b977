// Times and durations as Kubernetes and kubectl write them.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"

namespace inforce {

using Time = std::chrono::sys_seconds;
using Duration = std::chrono::milliseconds;

Time wall_clock();

// RFC 3339, such as 2024-05-01T12:00:00Z. Fractions of a second are dropped.
std::optional<Time> parse_time(std::string_view text);
std::string format_time(Time time);

// Go's form, such as 1m30s or 0.5s. A bare whole number means seconds, as in kubectl's --request-timeout.
Result<Duration> parse_duration(std::string_view text);
// Rounded down to one unit: 45s, 12m, 3h, 9d.
std::string format_age(std::chrono::seconds age);

}  // namespace inforce
