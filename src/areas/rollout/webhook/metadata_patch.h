// Adds to a JSON patch what gives an object a label or an annotation.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "base/document/document.h"

namespace inforce::rollout {

// `wanted` is absent to remove it.
inline void put_entry(nlohmann::json& patch, const Value& sent, std::string_view map, std::string_view key,
                      const std::optional<std::string>& wanted) {
  using Json = nlohmann::json;
  const Value& entries = sent["metadata"][map];
  if (wanted ? entries[key].text == *wanted : !entries[key].is_set()) return;
  const std::string base = "/metadata/" + std::string(map);
  const std::string path = (Json::json_pointer(base) / std::string(key)).to_string();
  const Json new_map{{"op", "add"}, {"path", base}, {"value", Json::object()}};
  if (!entries.is_set() && std::find(patch.begin(), patch.end(), new_map) == patch.end()) patch.push_back(new_map);
  patch.push_back(wanted ? Json{{"op", "add"}, {"path", path}, {"value", *wanted}}
                         : Json{{"op", "remove"}, {"path", path}});
}

}  // namespace inforce::rollout
