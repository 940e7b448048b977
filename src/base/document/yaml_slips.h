// Notes the lines of a YAML text that hold a common slip, so that an error near one can name it. Private to base/.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace inforce {

class YamlSlips {
 public:
  // The text, in pieces of any size.
  void read(std::string_view piece);
  // The first from `first_line` to `last_line`, with its line. The cause is empty if there is none.
  [[nodiscard]] std::pair<int, std::string_view> within(int first_line, int last_line) const;

 private:
  void judge_line();

  int line_ = 1;
  std::string start_;  // of that line
  std::map<int, std::string_view> causes_;
};

}  // namespace inforce
