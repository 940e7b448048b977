// JSON as results are printed and records are stored.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace inforce {

// All but ASCII is escaped, so that no text can steer a terminal.
inline std::string pretty(const nlohmann::ordered_json& json) {
  return json.dump(2, ' ', true, nlohmann::ordered_json::error_handler_t::replace) + "\n";
}

}  // namespace inforce
