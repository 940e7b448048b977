// Label selectors, as kubectl's -l takes them.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/document/document.h"
#include "base/result.h"

namespace inforce {

using Labels = std::vector<std::pair<std::string, std::string>>;

Labels to_labels(const Value& map);

class Selector {
 public:
  static Result<Selector> parse(std::string_view text);
  // From a stored object's matchLabels and matchExpressions.
  static Selector of(const Value& label_selector);

  [[nodiscard]] bool matches(const Labels& labels) const;
  // Whether its requirements rule each other out, so that no labels can meet them.
  [[nodiscard]] bool contradicts_itself() const;
  // Matches what both match.
  [[nodiscard]] Selector operator&(const Selector& other) const;
  [[nodiscard]] bool is_empty() const { return requirements_.empty(); }
  [[nodiscard]] const std::string& text() const { return text_; }

  enum class Operator { kExists, kAbsent, kIn, kNotIn, kGreater, kLess };
  struct Requirement {
    std::string key;
    Operator op;
    std::vector<std::string> values;
  };
  [[nodiscard]] const std::vector<Requirement>& requirements() const { return requirements_; }

 private:
  std::string text_;
  std::vector<Requirement> requirements_;
};

}  // namespace inforce
