#include "base/document/document.h"

#include <algorithm>
#include <optional>

#include "base/document/document_builder.h"
#include "base/text.h"

namespace inforce {
namespace {

void append_json_string(std::string& out, std::string_view text) {
  const auto needs_escape = [](char c) { return c == '"' || c == '\\' || static_cast<unsigned char>(c) < 0x20; };
  out += '"';
  while (!text.empty()) {
    const auto plain = static_cast<std::size_t>(std::ranges::find_if(text, needs_escape) - text.begin());
    out += text.substr(0, plain);
    if (plain == text.size()) break;
    out += fmt::format("\\u{:04x}", static_cast<int>(text[plain]));
    text.remove_prefix(plain + 1);
  }
  out += '"';
}

void append_json(std::string& out, const Value& node, int& line) {
  for (; line < node.line; ++line) out += '\n';
  const bool is_map = node.kind == Value::Kind::kMap;
  if (node.kind == Value::Kind::kString) {
    append_json_string(out, node.text);
  } else if (!is_map && node.kind != Value::Kind::kList) {
    out += node.kind == Value::Kind::kNull ? "null" : node.text;
  } else {
    out += is_map ? '{' : '[';
    for (const Value& child : node.children) {
      if (&child != node.children.data()) out += ',';
      if (is_map) {
        append_json_string(out, child.key);
        out += ':';
      }
      append_json(out, child, line);
    }
    out += is_map ? '}' : ']';
  }
}

bool is_taken_by(Status (*parse)(DocumentBuilder&), std::string_view text) {
  auto input = TextReader::from_memory("", std::string(text));
  const DocumentHandler discard{.on_document = [](Value&&) { return Status{}; }, .last_duplicate_wins = true};
  DocumentBuilder builder(input, discard);
  return parse(builder).has_value();
}

}  // namespace

const Value* Value::find(std::string_view child_key) const {
  if (kind != Kind::kMap) return nullptr;
  for (const Value& child : children) {
    if (child.key == child_key) return &child;
  }
  return nullptr;
}

const Value& Value::operator[](std::string_view child_key) const {
  static const Value absent;
  const Value* child = find(child_key);
  return child != nullptr ? *child : absent;
}

std::vector<std::string> Value::texts() const {
  std::vector<std::string> all;
  all.reserve(children.size());
  for (const Value& child : children) all.push_back(child.text);
  return all;
}

Value& Value::ensure(std::string_view child_key) {
  if (kind != Kind::kMap) *this = {.kind = Kind::kMap, .line = line, .key = std::move(key)};
  const auto found = std::ranges::find(children, child_key, &Value::key);
  return found != children.end() ? *found : children.emplace_back(Value{.line = line, .key = std::string(child_key)});
}

void Value::set(std::string_view child_key, Value value) {
  value.key = child_key;
  ensure(child_key) = std::move(value);
}

void Value::set(std::string_view child_key, std::string value) {
  set(child_key, Value{.kind = Kind::kString, .text = std::move(value)});
}

void Value::set_number(std::string_view child_key, std::int64_t value) {
  set(child_key, Value{.kind = Kind::kNumber, .text = std::to_string(value)});
}

void Value::erase(std::string_view child_key) {
  if (kind == Kind::kMap) std::erase_if(children, [&](const Value& child) { return child.key == child_key; });
}

Status read_documents(TextReader& input, const DocumentHandler& handler) {
  const auto start = TRY(input.peek(std::size_t{1} << 20));
  // A brace also opens YAML's flow style, which is what kubectl takes text for that fails as JSON.
  const std::string_view text = trim(start.text);
  const bool is_json = text.starts_with('{') && trim(text.substr(1)).starts_with('"') &&
                       (!start.is_all || is_taken_by(parse_json, start.text) || !is_taken_by(parse_yaml, start.text));
  DocumentBuilder builder(input, handler);
  return is_json ? parse_json(builder) : parse_yaml(builder);
}

Result<Value> read_document(TextReader& input) {
  std::optional<Value> only;
  const auto keep = [&](Value&& document) -> Status {
    if (only) return fail("{}:{}: expected one document, found a second", input.name(), document.line);
    only = std::move(document);
    return {};
  };
  TRY(read_documents(input, {.on_document = keep}));
  return std::move(only).value_or(Value{});
}

Result<Value> read_document(std::string name, std::string text) {
  auto input = TextReader::from_memory(std::move(name), std::move(text));
  return read_document(input);
}

std::string to_json(const Value& node) {
  std::string out;
  int line = node.line;
  append_json(out, node, line);
  return out;
}

}  // namespace inforce
