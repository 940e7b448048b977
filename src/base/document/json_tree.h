// Between a Value and nlohmann's trees, without text on the way.
#pragma once

#include <nlohmann/json.hpp>

#include "base/document/document.h"

namespace inforce {

nlohmann::json to_tree(const Value& value);
Value to_value(const nlohmann::json& tree);

}  // namespace inforce
