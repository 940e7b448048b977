// Between nlohmann's trees and text. Its parser and its writer are slow to compile, so they are compiled once, here.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

namespace inforce {

// What is no JSON gives a tree that is_discarded().
nlohmann::json parse_tree(std::string_view text);
nlohmann::ordered_json parse_ordered_tree(std::string_view text);

// On one line, for a server. Bytes that are no UTF-8 are replaced, here and below.
std::string compact(const nlohmann::json& json);
std::string compact(const nlohmann::ordered_json& json);

// As results are printed and records are stored. All but ASCII is escaped, so that no text can steer a terminal.
std::string compact_ascii(const nlohmann::ordered_json& json);
std::string pretty(const nlohmann::ordered_json& json);

}  // namespace inforce
