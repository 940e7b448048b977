// The host's systemd, through its own commands.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/time.h"

namespace inforce {

// Returns the program's output, or fails with its last words.
Result<std::string> run_checked(std::vector<std::string> argv);

Result<std::map<std::string, std::string>> unit_properties(const std::string& unit,
                                                           const std::vector<std::string>& names);

// When a calendar expression next elapses after that time. None if never. Fails if it is not one.
Result<std::optional<Time>> next_elapse(const std::string& calendar, Time after);

}  // namespace inforce
