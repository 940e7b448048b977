// Precompiled for every library. A source file still includes what it uses.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <nlohmann/json.hpp>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <tl/expected.hpp>
#include <unordered_map>
#include <variant>
#include <vector>

// Asking for a size instantiates the class here, and not again in each unit.
static_assert(sizeof(nlohmann::ordered_json) + sizeof(nlohmann::ordered_json::initializer_list_t::value_type) +
              sizeof(std::vector<std::string>) + sizeof(std::set<std::string>) +
              sizeof(std::map<std::string, std::string>) + sizeof(std::optional<std::string>));
