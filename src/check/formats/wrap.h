// Fits text to the width that reports are laid out for.
#pragma once

#include <string>
#include <string_view>

namespace inforce {

inline constexpr std::size_t kLineWidth = 100;

// Breaks at spaces, and ends with a newline. Later lines are indented as far as `lead` reaches.
std::string wrap(std::string_view lead, std::string_view text);
// Breaks with backslashes and never inside quotes, so that it can still be pasted into a shell.
std::string wrap_command(std::string_view lead, std::string_view command);

}  // namespace inforce
