#include "base/quantity.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>
#include <optional>

#include "base/text.h"

namespace inforce {
namespace {

constexpr __int128 kBillion = 1'000'000'000;
constexpr __int128 kLargestNanos = kBillion * kBillion * kBillion * kBillion;
constexpr std::int64_t kLargestInt64 = std::numeric_limits<std::int64_t>::max();
constexpr std::size_t kLongestText = 1000;

struct Scale {
  std::int64_t power_of_ten = 0;
  int power_of_1024 = 0;
};

std::optional<Scale> parse_suffix(std::string_view suffix) {
  if (suffix.empty()) return Scale{};
  if (suffix.size() == 1) {
    const auto place = std::string_view("num kMGTPE").find(suffix[0]);
    if (place == std::string_view::npos || suffix == " ") return std::nullopt;
    return Scale{.power_of_ten = (static_cast<std::int64_t>(place) - 3) * 3};
  }
  if (const auto place = std::string_view("KMGTPE").find(suffix[0]);
      place != std::string_view::npos && suffix.substr(1) == "i") {
    return Scale{.power_of_1024 = static_cast<int>(place) + 1};
  }
  if (suffix[0] != 'e' && suffix[0] != 'E') return std::nullopt;
  suffix.remove_prefix(suffix[1] == '+' && suffix.size() > 2 && is_digit(suffix[2]) ? 2 : 1);
  const auto exponent = parse_integer(suffix);
  if (!exponent) return std::nullopt;
  return Scale{.power_of_ten = std::clamp<std::int64_t>(*exponent, -100'000, 100'000)};
}

std::string_view take_digits(std::string_view& text) {
  const auto digits = text.substr(0, std::ranges::find_if_not(text, is_digit) - text.begin());
  text.remove_prefix(digits.size());
  return digits;
}

void multiply_by_1024(std::string& digits) {
  int carry = 0;
  for (auto place = digits.size(); place-- > 0;) {
    carry += (digits[place] - '0') * 1024;
    digits[place] = static_cast<char>('0' + carry % 10);
    carry /= 10;
  }
  if (carry > 0) digits.insert(0, std::to_string(carry));
}

// digits x 10^exponent, rounded up and capped.
__int128 scale_digits(std::string_view digits, std::int64_t exponent) {
  const auto whole_digits = static_cast<std::int64_t>(digits.size()) + exponent;
  __int128 value = 0;
  for (std::int64_t place = 0; place < whole_digits && value < kLargestNanos; ++place) {
    value = value * 10 + (std::cmp_less(place, digits.size()) ? digits[place] - '0' : 0);
  }
  if (digits.find_first_not_of('0', std::max<std::int64_t>(whole_digits, 0)) != std::string_view::npos) ++value;
  return std::min(value, kLargestNanos);
}

std::int64_t divide_rounding_outward(__int128 value, __int128 divisor) {
  const __int128 quotient = (value + (value < 0 ? 1 - divisor : divisor - 1)) / divisor;
  return static_cast<std::int64_t>(std::clamp<__int128>(quotient, -kLargestInt64, kLargestInt64));
}

}  // namespace

Result<Quantity> Quantity::parse(std::string_view text) {
  std::string_view rest = trim(text);
  const bool has_text = !rest.empty() && rest.size() <= kLongestText;
  const bool negative = rest.starts_with('-');
  if (negative || rest.starts_with('+')) rest.remove_prefix(1);
  std::string digits(take_digits(rest));
  std::string_view decimals;
  if (rest.starts_with('.')) {
    rest.remove_prefix(1);
    decimals = take_digits(rest);
  }
  const auto scale = parse_suffix(rest);
  if (!has_text || !scale) return fail("expected a quantity such as 500m or 128Mi, found {}", quote(text));

  digits += decimals;
  for (int step = 0; step < scale->power_of_1024; ++step) multiply_by_1024(digits);
  __int128 nanos = scale_digits(digits, scale->power_of_ten + 9 - static_cast<std::int64_t>(decimals.size()));
  if (scale->power_of_1024 > 0) nanos = std::min(nanos, kLargestInt64 * kBillion);  // as the API server caps these
  return Quantity(negative ? -nanos : nanos);
}

std::int64_t Quantity::units() const { return divide_rounding_outward(nanos_, kBillion); }
std::int64_t Quantity::millis() const { return divide_rounding_outward(nanos_, kBillion / 1000); }

std::string Quantity::exact_text() const {
  const __int128 magnitude = nanos_ < 0 ? -nanos_ : nanos_;
  std::string text = fmt::format("{}{}.{:09}", nanos_ < 0 ? "-" : "", magnitude / kBillion, magnitude % kBillion);
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text;
}

Quantity Quantity::operator+(Quantity other) const {
  return Quantity(std::clamp(nanos_ + other.nanos_, -kLargestNanos, kLargestNanos));
}

bool are_same_amount(std::string_view one, std::string_view other) {
  if (one == other) return true;
  const auto first = Quantity::parse(one);
  const auto second = Quantity::parse(other);
  return first && second && *first == *second;
}

std::string format_bytes(Bytes bytes) {
  if (bytes < 1024) return fmt::format("{}", bytes);
  constexpr std::string_view kPrefixes = " KMGTPE";
  int power = 1;
  Bytes smaller_unit = 1;
  for (; power < 6 && bytes / smaller_unit >= Bytes{1} << 20; ++power) smaller_unit *= 1024;
  const Bytes unit = smaller_unit * 1024;
  const double in_units = static_cast<double>(bytes) / static_cast<double>(unit);
  if (bytes % (smaller_unit * 256) == 0) return fmt::format("{}{}i", in_units, kPrefixes[power]);
  if (power > 2 && bytes % smaller_unit == 0) return fmt::format("{}{}i", bytes / smaller_unit, kPrefixes[power - 1]);
  if (bytes % 1'000'000'000 == 0) return fmt::format("{}G", bytes / 1'000'000'000);
  if (bytes % 1'000'000 == 0) return fmt::format("{}M", bytes / 1'000'000);
  return fmt::format("~{:.1f}{}i", in_units, kPrefixes[power]);
}

std::string format_millicores(Millicores millicores) {
  if (millicores <= 0 || millicores % 1000 != 0) return fmt::format("{}m", millicores);
  return count_of(millicores / 1000, "CPU");
}

}  // namespace inforce
