#include "areas/rollout/api/int_or_percent.h"

#include <limits>

#include "base/text.h"

namespace inforce::rollout {

std::optional<IntOrPercent> IntOrPercent::parse(std::string_view text) {
  const bool is_percent = text.ends_with('%');
  const auto value = parse_integer(text.substr(0, text.size() - (is_percent ? 1 : 0)));
  if (!value || *value < 0 || *value > std::numeric_limits<std::int32_t>::max()) return std::nullopt;
  return IntOrPercent{*value, is_percent};
}

}  // namespace inforce::rollout
