// Results go to standard output, and everything else to standard error.
#pragma once

#include <string_view>

#include "base/result.h"
#include "check/formats/formats.h"

namespace inforce::cli {

enum class Format { kTable, kJson };
Result<Format> parse_format(std::string_view name);

// Fails if the text could not be written, so that a full disk never passes for a clean report.
Status print(std::string_view text);
// For a long result, which `write` gives a piece at a time.
Status print_pieces(const std::function<void(const Output&)>& write);

void print_to_stderr(std::string_view text);
// One line on standard error, such as "warning: ...", with nothing in it that could steer a terminal.
void print_notice(std::string_view label, std::string_view message);

// The same for a daemon, after the time.
void print_log_line(std::string_view level, const std::string& message);
bool stdout_takes_colour();

}  // namespace inforce::cli
