// JSON that may have been written by another version, or by hand.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include "base/document/json_text.h"

namespace inforce::gc {

using Json = nlohmann::ordered_json;

// What is absent reads as null.
inline const Json& at(const Json& json, const char* key) {
  static const Json absent;
  return json.is_object() && json.contains(key) ? json.at(key) : absent;
}

inline std::string text_of(const Json& json) {
  return json.is_string() ? json.get<std::string>() : json.is_null() ? "" : compact(json);
}

}  // namespace inforce::gc
