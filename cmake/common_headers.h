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

#include "base/result.h"

// Asking for a size instantiates the class here, and not again in each unit.
static_assert(sizeof(nlohmann::ordered_json) + sizeof(nlohmann::ordered_json::initializer_list_t::value_type) +
              sizeof(std::vector<std::string>) + sizeof(std::set<std::string>) +
              sizeof(std::map<std::string, std::string>) + sizeof(std::optional<std::string>));

// So does asking what a tree can be made from, which every brace of a JSON literal does.
template <class Json, class... Sources>
constexpr bool kMakesTree = ((std::is_constructible_v<Json, Sources> && std::is_constructible_v<Json, Sources&> &&
                              std::is_constructible_v<Json, const Sources&>) &&
                             ...);
template <class Json>
constexpr bool kMakesUsualTrees = kMakesTree<Json, Json, std::string, std::string_view, const char*, bool, int, long,
                                             unsigned long, double, std::nullptr_t, std::vector<std::string>>;
static_assert(kMakesUsualTrees<nlohmann::json> && kMakesUsualTrees<nlohmann::ordered_json>);

static_assert(sizeof(inforce::Status) + sizeof(inforce::Result<bool>) + sizeof(inforce::Result<std::string>) +
              sizeof(inforce::Result<std::vector<std::string>>));
