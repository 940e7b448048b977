// Small text helpers, and the escapes that keep users' text from becoming something else.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace inforce {

inline constexpr std::string_view kNoBreakSpace = "\xC2\xA0";

std::string_view trim(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);
std::string lowercase(std::string_view text);
bool contains(std::string_view text, std::string_view part);
bool is_among(std::string_view text, const std::vector<std::string>& texts);
// The text between the first `before` and the next `after`; "" unless both are there.
std::string_view between(std::string_view text, std::string_view before, std::string_view after);
bool is_digit(char c);
bool is_alphanumeric(char c);

// The whole text must be the number.
std::optional<std::int64_t> parse_integer(std::string_view text, int base = 10);

// Likewise. It also takes NaN and +Inf.
std::optional<double> parse_number(std::string_view text);

// "1 pod", "2 pods"
std::string count_of(std::size_t count, std::string_view noun);

// The variable's value, or "" if it is not set.
std::string environment(const char* name);

// Replaces control characters, bidirectional overrides and broken UTF-8 with visible escapes.
std::string printable(std::string_view text);
// A short, printable excerpt in double quotes, for an error message.
std::string quote(std::string_view text);
std::string shell_word(std::string_view text);
// An object's name as an argument: like shell_word, but it can't pass for a flag either.
std::string name_word(std::string_view name);
std::string url_encode(std::string_view text);

std::string base64_encode(std::string_view bytes);
// Skips line ends. Takes the standard and the URL alphabet, padded or not.
std::optional<std::string> base64_decode(std::string_view text);

}  // namespace inforce
