// A number of pods, or a percentage of them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace inforce::rollout {

using Count = std::int64_t;

struct IntOrPercent {
  Count value = 0;
  bool is_percent = false;

  // Such as 5 or 25%. None if it is negative, or past what Kubernetes can count.
  static std::optional<IntOrPercent> parse(std::string_view text);

  [[nodiscard]] Count rounded_up(Count total) const { return is_percent ? (value * total + 99) / 100 : value; }
  [[nodiscard]] Count rounded_down(Count total) const { return is_percent ? value * total / 100 : value; }
  [[nodiscard]] std::string text() const { return std::to_string(value) + (is_percent ? "%" : ""); }
  bool operator==(const IntOrPercent&) const = default;
};

inline constexpr IntOrPercent kNoPods{0, false};
inline constexpr IntOrPercent kAllPods{100, true};

}  // namespace inforce::rollout
