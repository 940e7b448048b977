#include "base/document/json_text.h"

namespace inforce {
namespace {

constexpr auto kReplaceBadBytes = nlohmann::json::error_handler_t::replace;

}  // namespace

nlohmann::json parse_tree(std::string_view text) { return nlohmann::json::parse(text, nullptr, false); }

nlohmann::ordered_json parse_ordered_tree(std::string_view text) {
  return nlohmann::ordered_json::parse(text, nullptr, false);
}

std::string compact(const nlohmann::json& json) { return json.dump(-1, ' ', false, kReplaceBadBytes); }

std::string compact(const nlohmann::ordered_json& json) { return json.dump(-1, ' ', false, kReplaceBadBytes); }

std::string compact_ascii(const nlohmann::ordered_json& json) { return json.dump(-1, ' ', true, kReplaceBadBytes); }

std::string pretty(const nlohmann::ordered_json& json) { return json.dump(2, ' ', true, kReplaceBadBytes) + "\n"; }

}  // namespace inforce
