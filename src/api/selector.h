// Label selectors, as kubectl's -l takes them.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"

namespace inforce {

using Labels = std::vector<std::pair<std::string, std::string>>;

class Selector {
 public:
  static Result<Selector> parse(std::string_view text);

  [[nodiscard]] bool matches(const Labels& labels) const;
  [[nodiscard]] bool is_empty() const { return requirements_.empty(); }
  [[nodiscard]] const std::string& text() const { return text_; }

  enum class Operator { kExists, kAbsent, kIn, kNotIn, kGreater, kLess };
  struct Requirement {
    std::string key;
    Operator op;
    std::vector<std::string> values;
  };

 private:
  std::string text_;
  std::vector<Requirement> requirements_;
};

}  // namespace inforce
