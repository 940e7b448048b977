// The writes that one API server is carrying out, from its priority and fairness debug page. No I/O.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>

namespace inforce::admission {

// Each by its time of arrival, in nanoseconds. None unless the page lists the request that fetched it as executing:
// before 1.28 it lists only those that are queued.
std::optional<std::set<std::string>> executing_writes(std::string_view page);

}  // namespace inforce::admission
