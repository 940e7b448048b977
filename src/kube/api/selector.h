// Label selectors, as kubectl's -l takes them.
#pragma once

#include <optional>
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
  // From a map of labels that must all be there, as a Service has.
  static Selector of_labels(const Labels& labels);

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

    // By the value of the label with its key, if there is one.
    [[nodiscard]] bool is_met_by(std::optional<std::string_view> value) const;
  };
  [[nodiscard]] const std::vector<Requirement>& requirements() const { return requirements_; }

 private:
  void add(Requirement requirement);

  std::string text_;
  std::vector<Requirement> requirements_;
};

}  // namespace inforce
