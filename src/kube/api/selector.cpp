#include "kube/api/selector.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace inforce {
namespace {

using Operator = Selector::Operator;
using Requirement = Selector::Requirement;

bool take(std::string_view& text, std::string_view symbol) {
  text = trim(text);
  const bool found = text.starts_with(symbol);
  if (found) text.remove_prefix(symbol.size());
  return found;
}

std::string_view take_word(std::string_view& text) {
  text = trim(text);
  const auto word = text.substr(0, text.find_first_of(" \t\r\n=!(),<>"));
  text.remove_prefix(word.size());
  return word;
}

bool is_name(std::string_view text, std::size_t longest = 63) {
  return !text.empty() && text.size() <= longest && is_alphanumeric(text.front()) && is_alphanumeric(text.back()) &&
         std::ranges::all_of(text, [](char c) { return is_alphanumeric(c) || c == '-' || c == '_' || c == '.'; });
}

Result<std::string> take_key(std::string_view& text) {
  const auto key = take_word(text);
  const auto slash = key.find('/');
  const bool good_prefix = slash == std::string_view::npos || is_name(key.substr(0, slash), 253);
  if (!good_prefix || !is_name(key.substr(slash + 1))) return fail("expected a label's key, found {}", quote(key));
  return std::string(key);
}

Result<std::string> take_label_value(std::string_view& text) {
  const auto value = take_word(text);
  if (!value.empty() && !is_name(value)) return fail("{} can't be a label's value", quote(value));
  return std::string(value);
}

Result<std::vector<std::string>> take_set(std::string_view& text) {
  if (!take(text, "(")) return fail("expected ( after in or notin");
  std::vector<std::string> values;
  do {
    values.push_back(TRY(take_label_value(text)));
  } while (take(text, ","));
  if (!take(text, ")")) return fail("expected a comma or )");
  return values;
}

Result<Requirement> take_requirement(std::string_view& text) {
  const bool negated = take(text, "!");
  Requirement requirement{TRY(take_key(text)), negated ? Operator::kAbsent : Operator::kExists, {}};
  if (negated || trim(text).empty() || trim(text).starts_with(',')) return requirement;

  if (take(text, "!=")) {
    requirement.op = Operator::kNotIn;
  } else if (take(text, "==") || take(text, "=")) {
    requirement.op = Operator::kIn;
  } else if (take(text, ">")) {
    requirement.op = Operator::kGreater;
  } else if (take(text, "<")) {
    requirement.op = Operator::kLess;
  } else {
    const auto word = take_word(text);
    if (word != "in" && word != "notin") return fail("expected =, !=, <, >, in or notin after {}", requirement.key);
    requirement.op = word == "in" ? Operator::kIn : Operator::kNotIn;
    requirement.values = TRY(take_set(text));
    return requirement;
  }
  requirement.values.push_back(TRY(take_label_value(text)));
  const bool compares = requirement.op == Operator::kGreater || requirement.op == Operator::kLess;
  if (compares && !parse_integer(requirement.values[0])) return fail("< and > take a whole number");
  return requirement;
}

bool is_met(const Requirement& requirement, const Labels& labels) {
  const auto label = std::ranges::find(labels, requirement.key, &Labels::value_type::first);
  return requirement.is_met_by(label == labels.end() ? std::nullopt : std::optional<std::string_view>(label->second));
}

Operator operator_named(std::string_view name) {
  if (name == "In") return Operator::kIn;
  if (name == "NotIn") return Operator::kNotIn;
  if (name == "Gt") return Operator::kGreater;
  if (name == "Lt") return Operator::kLess;
  return name == "Exists" ? Operator::kExists : Operator::kAbsent;
}

std::string spell(const Requirement& requirement) {
  if (requirement.op == Operator::kExists) return requirement.key;
  if (requirement.op == Operator::kAbsent) return "!" + requirement.key;
  if (requirement.op == Operator::kGreater || requirement.op == Operator::kLess)
    return fmt::format("{}{}{}", requirement.key, requirement.op == Operator::kLess ? '<' : '>',
                       fmt::join(requirement.values, ","));
  const bool is_in = requirement.op == Operator::kIn;
  if (requirement.values.size() == 1) return requirement.key + (is_in ? "=" : "!=") + requirement.values[0];
  return fmt::format("{} {} ({})", requirement.key, is_in ? "in" : "notin", fmt::join(requirement.values, ","));
}

}  // namespace

bool Requirement::is_met_by(std::optional<std::string_view> value) const {
  if (!value) return op == Operator::kAbsent || op == Operator::kNotIn;
  if (op == Operator::kIn || op == Operator::kNotIn) return is_among(*value, values) == (op == Operator::kIn);
  if (op != Operator::kGreater && op != Operator::kLess) return op == Operator::kExists;
  const auto number = parse_integer(*value);
  const auto bound = values.empty() ? std::nullopt : parse_integer(values[0]);
  return number && bound && (op == Operator::kLess ? *number < *bound : *number > *bound);
}

Labels to_labels(const Value& map) {
  Labels labels;
  labels.reserve(map.children.size());
  for (const Value& label : map.children) labels.emplace_back(label.key, label.text);
  return labels;
}

Selector Selector::operator&(const Selector& other) const {
  Selector both = *this;
  both.requirements_.insert(both.requirements_.end(), other.requirements_.begin(), other.requirements_.end());
  both.text_ += (is_empty() || other.is_empty() ? "" : ",") + other.text_;
  return both;
}

Selector Selector::of_labels(const Labels& labels) {
  Selector selector;
  for (const auto& [key, value] : labels) selector.add({key, Operator::kIn, {value}});
  return selector;
}

Selector Selector::of(const Value& label_selector) {
  Selector selector = of_labels(to_labels(label_selector["matchLabels"]));
  for (const Value& expression : label_selector["matchExpressions"].children)
    selector.add({expression["key"].text, operator_named(expression["operator"].text), expression["values"].texts()});
  return selector;
}

void Selector::add(Requirement requirement) {
  text_ += (text_.empty() ? "" : ",") + spell(requirement);
  requirements_.push_back(std::move(requirement));
}

bool Selector::contradicts_itself() const {
  return std::ranges::any_of(requirements_, [&](const Requirement& requirement) {
    const auto suits_all = [&](const std::string& value) {
      const Labels label{{requirement.key, value}};
      return std::ranges::all_of(requirements_, [&](const Requirement& other) {
        return other.key != requirement.key || is_met(other, label);
      });
    };
    if (requirement.op == Operator::kIn) return std::ranges::none_of(requirement.values, suits_all);
    return requirement.op == Operator::kAbsent && std::ranges::any_of(requirements_, [&](const Requirement& other) {
             return other.key == requirement.key && !is_met(other, {});
           });
  });
}

Result<Selector> Selector::parse(std::string_view text) {
  Selector selector;
  if (trim(text).empty()) return selector;
  selector.text_ = text;
  const std::string context = fmt::format("selector {}", quote(text));
  do {
    selector.requirements_.push_back(TRY(in_context(context, take_requirement(text))));
  } while (take(text, ","));
  if (!text.empty()) return fail("{}: expected a comma, found {}", context, quote(text));
  return selector;
}

bool Selector::matches(const Labels& labels) const {
  return std::ranges::all_of(requirements_,
                             [&](const Requirement& requirement) { return is_met(requirement, labels); });
}

}  // namespace inforce
