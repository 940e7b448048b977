#include "check/cli/output.h"

#include <unistd.h>

#include <cerrno>
#include <tuple>

#include "base/os/file.h"
#include "base/text.h"
#include "base/time.h"
#include "check/progress.h"

namespace inforce::cli {

Result<Format> parse_format(std::string_view name) {
  if (name == "table") return Format::kTable;
  if (name == "json") return Format::kJson;
  return fail("-o: expected table or json, found {}", quote(name));
}

Status print(std::string_view text) {
  const Status written = write_all(STDOUT_FILENO, text);
  // A reader such as `head` has had all that it wants.
  return !written && errno == EPIPE ? Status{} : in_context("standard output", written);
}

Status print_pieces(const std::function<void(const Output&)>& write) {
  constexpr std::size_t kBufferBytes = std::size_t{64} << 10;
  Status status;
  std::string buffer;
  write([&](std::string_view piece) {
    buffer += piece;
    if (buffer.size() < kBufferBytes) return;
    if (status) status = print(buffer);
    buffer.clear();
  });
  return status ? print(buffer) : status;
}

void print_to_stderr(std::string_view text) { std::ignore = write_all(STDERR_FILENO, text); }

void print_notice(std::string_view label, std::string_view message) {
  print_to_stderr(fmt::format("{}: {}\n", label, printable(message)));
}

bool stdout_takes_colour() { return is_capable_terminal(STDOUT_FILENO) && environment("NO_COLOR").empty(); }

void print_log_line(std::string_view level, const std::string& message) {
  print_to_stderr(fmt::format("{} {} {}\n", format_time(wall_clock()), level, printable(message)));
}

}  // namespace inforce::cli
