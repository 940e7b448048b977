#include "check/formats/wrap.h"

#include <vector>

#include "base/text.h"

namespace inforce {
namespace {

std::string fill(std::string_view lead, const std::vector<std::string_view>& words, std::string_view line_end) {
  std::string out(lead);
  std::size_t column = lead.size();
  for (const std::string_view& word : words) {
    const bool is_first = &word == words.data();
    if (!is_first && column + 1 + word.size() + line_end.size() > kLineWidth) {
      out.append(line_end).append("\n").append(lead.size(), ' ');
      column = lead.size();
    } else if (!is_first) {
      out += ' ';
      ++column;
    }
    out += word;
    column += word.size();
  }
  return out + '\n';
}

}  // namespace

std::string wrap(std::string_view lead, std::string_view text) { return fill(lead, split(text, ' '), ""); }

std::string wrap_command(std::string_view lead, std::string_view command) {
  const bool has_quotes = command.find('\'') != std::string_view::npos;
  return fill(lead, has_quotes ? std::vector{command} : split(command, ' '), " \\");
}

}  // namespace inforce
