#include "base/document/yaml_slips.h"

#include "base/text.h"

namespace inforce {
namespace {

constexpr std::size_t kLongestStart = 200;
// The parser reads only a little ahead.
constexpr std::size_t kMostKept = 20'000;

std::string_view slip_in(std::string_view line) {
  const std::size_t indented = line.find_first_not_of(" -");
  if (indented == std::string_view::npos) return "";
  line.remove_prefix(indented);
  if (line.starts_with('\t')) return "the line is indented with a tab, and YAML takes only spaces";
  if (line.starts_with("```")) return "the line is a Markdown fence; remove it, and the one at the other end";
  const std::size_t after_key = line.find_first_of(": #");
  const bool follows_a_key = after_key != std::string_view::npos && line[after_key] == ':' &&
                             line.substr(after_key + 1).starts_with(kNoBreakSpace);
  if (line.starts_with(kNoBreakSpace) || follows_a_key)
    return "the line has a no-break space (U+00A0), as text copied from a web page may; replace it with a plain one";
  return "";
}

}  // namespace

void YamlSlips::read(std::string_view piece) {
  for (const std::string_view part : split(piece, '\n')) {
    if (part.data() != piece.data()) {
      ++line_;
      start_.clear();
    }
    start_ += part.substr(0, kLongestStart - start_.size());
    judge_line();
  }
}

void YamlSlips::judge_line() {
  if (const std::string_view cause = slip_in(start_); !cause.empty()) causes_[line_] = cause;
  if (causes_.size() > kMostKept) causes_.erase(causes_.begin());
}

std::pair<int, std::string_view> YamlSlips::within(int first_line, int last_line) const {
  const auto found = causes_.lower_bound(first_line);
  if (found == causes_.end() || found->first > last_line) return {};
  return *found;
}

}  // namespace inforce
