#include "base/time.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/text.h"

namespace inforce {
namespace {

namespace chrono = std::chrono;

// In the pattern, 0 stands for any digit.
bool has_shape(std::string_view text, std::string_view pattern) {
  return std::ranges::equal(text, pattern,
                            [](char c, char wanted) { return wanted == '0' ? is_digit(c) : c == wanted; });
}

int number_at(std::string_view text, std::size_t start, std::size_t length = 2) {
  return static_cast<int>(parse_integer(text.substr(start, length)).value_or(0));
}

std::optional<chrono::minutes> parse_zone(std::string_view zone) {
  if (zone == "Z") return chrono::minutes(0);
  if (!has_shape(zone, "+00:00") && !has_shape(zone, "-00:00")) return std::nullopt;
  if (number_at(zone, 1) > 23 || number_at(zone, 4) > 59) return std::nullopt;
  return chrono::minutes((zone[0] == '-' ? -1 : 1) * (number_at(zone, 1) * 60 + number_at(zone, 4)));
}

std::optional<double> milliseconds_in(std::string_view unit) {
  constexpr std::array<std::pair<std::string_view, double>, 7> kUnits{
      {{"ns", 1e-6}, {"us", 1e-3}, {"µs", 1e-3}, {"ms", 1}, {"s", 1e3}, {"m", 6e4}, {"h", 3.6e6}}};
  for (const auto& [name, milliseconds] : kUnits) {
    if (unit == name) return milliseconds;
  }
  return std::nullopt;
}

}  // namespace

Time wall_clock() { return chrono::floor<chrono::seconds>(chrono::system_clock::now()); }

std::optional<Time> parse_time(std::string_view text) {
  constexpr std::string_view kShape = "0000-00-00T00:00:00";
  if (!has_shape(text.substr(0, kShape.size()), kShape)) return std::nullopt;
  std::string_view rest = text.substr(kShape.size());
  if (rest.starts_with('.')) rest.remove_prefix(std::min(rest.find_first_not_of("0123456789", 1), rest.size()));
  const auto zone = parse_zone(rest);
  const auto date = chrono::year(number_at(text, 0, 4)) / number_at(text, 5) / number_at(text, 8);
  const int hours = number_at(text, 11);
  const int minutes = number_at(text, 14);
  const int seconds = number_at(text, 17);
  if (!zone || !date.ok() || hours > 23 || minutes > 59 || seconds > 59) return std::nullopt;
  return chrono::sys_days(date) + chrono::hours(hours) + chrono::minutes(minutes) + chrono::seconds(seconds) - *zone;
}

std::string format_time(Time time) {
  const auto day = chrono::floor<chrono::days>(time);
  const chrono::year_month_day date(day);
  const chrono::hh_mm_ss clock(time - day);
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}Z", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()), clock.hours().count(),
                     clock.minutes().count(), clock.seconds().count());
}

Result<Duration> parse_duration(std::string_view text) {
  constexpr double kTenYears = 10 * 365 * 24 * 3.6e6;
  const bool bare = parse_integer(text).has_value();
  double total = 0;
  std::string_view rest = text;
  do {
    const auto number = rest.substr(0, rest.find_first_not_of("0123456789."));
    rest.remove_prefix(number.size());
    const auto unit = rest.substr(0, rest.find_first_of("0123456789."));
    rest.remove_prefix(unit.size());
    double count = 0;
    const auto parsed = std::from_chars(number.data(), number.data() + number.size(), count);
    const auto scale = milliseconds_in(bare ? "s" : unit);
    if (parsed.ec != std::errc{} || parsed.ptr != number.data() + number.size() || !scale) {
      return fail("expected a duration such as 30s or 2m, found {}", quote(text));
    }
    total += count * *scale;
  } while (!rest.empty());
  if (total > kTenYears) return fail("{} is longer than ten years", quote(text));
  // Zero often means "no limit", so a tiny duration must not round to it.
  return Duration(std::max<std::int64_t>(std::llround(total), total > 0 ? 1 : 0));
}

std::string format_age(chrono::seconds age) {
  if (age < chrono::minutes(2)) return fmt::format("{}s", age.count());
  if (age < chrono::hours(2)) return fmt::format("{}m", chrono::floor<chrono::minutes>(age).count());
  if (age < chrono::days(2)) return fmt::format("{}h", chrono::floor<chrono::hours>(age).count());
  return fmt::format("{}d", chrono::floor<chrono::days>(age).count());
}

}  // namespace inforce
