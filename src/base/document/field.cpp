#include "base/document/field.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace inforce {
namespace {

using Kind = Value::Kind;

// Each child has a copy of these, so a long key over a long list must not be kept whole.
constexpr std::size_t kLongestName = 80;
constexpr std::size_t kLongestPath = 200;

std::string path_below(std::string_view path, std::string_view key) {
  return fmt::format("{}{}{}", path, path.empty() ? "" : ".", key.substr(0, kLongestPath)).substr(0, kLongestPath);
}

// Never the value itself, which may be a credential.
std::string_view describe(Kind kind) {
  switch (kind) {
    case Kind::kBool:
      return "true or false";
    case Kind::kNumber:
      return "a number";
    case Kind::kString:
      return "text";
    case Kind::kList:
      return "a list";
    case Kind::kMap:
      return "a mapping";
    default:
      return "nothing";
  }
}

}  // namespace

Field Field::operator[](std::string_view key) const {
  Field child = *this;
  if (is_set() && node_->kind != Kind::kMap) {
    child.is_not_a_mapping_ = true;
    return child;
  }
  child.node_ = node_ != nullptr ? node_->find(key) : nullptr;
  child.line_ = child.node_ != nullptr ? child.node_->line : line_;
  child.name_ = key;
  if (file_.empty()) child.path_ = path_below(path_, key);
  return child;
}

std::string Field::where() const {
  if (file_.empty()) return path_;
  return fmt::format("{}:{}{}{}", file_, line_, name_.empty() ? "" : ": ", name_.substr(0, kLongestName));
}

tl::unexpected<Error> Field::error(std::string_view cause) const {
  const bool hides_a_space =
      node_ != nullptr && (contains(node_->key, kNoBreakSpace) || contains(node_->text, kNoBreakSpace));
  return fail("{}: {}{}", where(), cause, hides_a_space ? "; it holds a no-break space (U+00A0)" : "");
}

Status Field::refuse_octal() const {
  if (node_ == nullptr || !node_->was_octal) return {};
  return error(fmt::format(
      "is ambiguous: YAML reads a number with a leading zero as octal, here as {}; leave the zero out", node_->text));
}

tl::unexpected<Error> Field::expected(std::string_view what) const {
  return error(fmt::format("expected {}, found {}", is_not_a_mapping_ ? "a mapping" : what, describe(node_->kind)));
}

Result<std::string> Field::text() const {
  if (!is_set()) return std::string();
  if (is_not_a_mapping_ || node_->kind == Kind::kList || node_->kind == Kind::kMap) return expected("text");
  // YAML has turned 010 into 8 and `no` into false, so the spelling is lost.
  if (node_->kind != Kind::kString) {
    return error(fmt::format("expected text, found {}; put it in quotes", describe(node_->kind)));
  }
  return node_->text;
}

Result<std::string> Field::required_text() const {
  std::string value = TRY(text());
  if (trim(value).empty()) return error("must be given");
  return value;
}

Result<bool> Field::boolean(bool when_unset) const {
  if (!is_set()) return when_unset;
  if (is_not_a_mapping_ || (node_->text != "true" && node_->text != "false")) return expected("true or false");
  return node_->text == "true";
}

Result<std::optional<std::int64_t>> Field::integer() const {
  if (!is_set()) return std::optional<std::int64_t>();
  const auto value = parse_integer(trim(node_->text));
  if (is_not_a_mapping_ || !value) return expected("a whole number");
  return value;
}

Result<std::vector<Field>> Field::children(Kind kind, std::string_view what) const {
  std::vector<Field> fields;
  if (!is_set()) return fields;
  if (is_not_a_mapping_ || node_->kind != kind) return expected(what);
  for (const Value& child : node_->children) {
    Field& field = fields.emplace_back(file_, child);
    if (kind == Kind::kList) field.name_ = fmt::format("{}[{}]", name_.substr(0, kLongestName), fields.size() - 1);
    if (file_.empty())
      field.path_ = kind == Kind::kList ? fmt::format("{}[{}]", path_, fields.size() - 1).substr(0, kLongestPath)
                                        : path_below(path_, child.key);
  }
  return fields;
}

Result<std::vector<Field>> Field::list() const { return children(Kind::kList, "a list"); }
Result<std::vector<Field>> Field::entries() const { return children(Kind::kMap, "a mapping"); }

Result<std::vector<std::string>> Field::text_list() const {
  std::vector<std::string> texts;
  for (const Field& field : TRY(list())) texts.push_back(TRY(field.text()));
  return texts;
}

Status Field::allow_only(std::initializer_list<std::string_view> keys) const {
  for (const Field& entry : TRY(entries())) {
    if (std::ranges::find(keys, entry.name_) == keys.end()) {
      return with_code(ErrorCode::kUnknownField,
                       entry.error(fmt::format("unknown field; the fields are {}", fmt::join(keys, ", "))));
    }
  }
  return {};
}

}  // namespace inforce
