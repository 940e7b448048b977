// Feeds libyaml's events to a DocumentBuilder, and types plain scalars by YAML 1.1, as kubectl does.
#include <yaml.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <memory>

#include "base/document/document_builder.h"
#include "base/document/yaml_slips.h"
#include "base/text.h"

namespace inforce {
namespace {

using Kind = Value::Kind;

// It never quotes the text, which may be a password.
constexpr std::string_view kTagSlip = "a value that starts with ! is a YAML tag; put the value in quotes";

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, text) != words.end();
}

std::optional<std::string> as_json_number(std::string text) {
  if (!is_digit(text[0]) && !is_one_of(text.substr(0, 1), {"+", "-", "."})) return std::nullopt;
  std::erase(text, '_');
  std::string_view digits = text;
  const std::string_view sign = digits.starts_with('-') ? "-" : "";
  if (digits.starts_with('-') || digits.starts_with('+')) digits.remove_prefix(1);
  if (digits.empty() || (!is_digit(digits[0]) && digits[0] != '.')) return std::nullopt;

  const std::string prefix = lowercase(digits.substr(0, 2));
  const int prefixed_base = prefix == "0x" ? 16 : prefix == "0o" ? 8 : prefix == "0b" ? 2 : 0;
  const auto whole = prefixed_base != 0 ? parse_integer(digits.substr(2), prefixed_base)
                                        : parse_integer(digits, digits[0] == '0' ? 8 : 10);
  if (whole && *whole >= 0) return fmt::format("{}{}", sign, *whole);

  double real = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), real);
  if (error != std::errc{} || end != digits.data() + digits.size()) return std::nullopt;
  return fmt::format("{}{}", sign, real);
}

Value typed_scalar(std::string text, int line) {
  if (is_one_of(text, {"", "~", "null", "Null", "NULL"})) return {.kind = Kind::kNull, .line = line, .text = text};
  if (is_one_of(text, {"y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "true", "True", "TRUE"})) {
    return {.kind = Kind::kBool, .line = line, .text = "true"};
  }
  if (is_one_of(text, {"n", "N", "no", "No", "NO", "off", "Off", "OFF", "false", "False", "FALSE"})) {
    return {.kind = Kind::kBool, .line = line, .text = "false"};
  }
  if (auto number = as_json_number(text)) {
    std::erase_if(text, [](char c) { return c == '_' || c == '+'; });
    const auto as_it_seems = parse_integer(text);
    return {.kind = Kind::kNumber,
            .was_octal = as_it_seems && as_it_seems != parse_integer(*number),
            .line = line,
            .text = std::move(*number)};
  }
  return {.kind = Kind::kString, .line = line, .text = std::move(text)};
}

std::string text_of(const yaml_char_t* text) { return text != nullptr ? reinterpret_cast<const char*>(text) : ""; }
int line_of(const yaml_mark_t& mark) { return static_cast<int>(mark.line) + 1; }

Status add_scalar(DocumentBuilder& builder, const YamlSlips& slips, const yaml_event_t& event) {
  const auto& scalar = event.data.scalar;
  const int line = line_of(event.start_mark);
  std::string text(reinterpret_cast<const char*>(scalar.value), scalar.length);
  const std::string tag = text_of(scalar.tag);
  if (tag.starts_with('!')) return builder.error_at(line, kTagSlip);
  // To YAML it is a letter, so that the text may parse as something else.
  if (scalar.style == YAML_PLAIN_SCALAR_STYLE && contains(text, kNoBreakSpace)) {
    if (const auto [at, cause] = slips.within(line, line_of(event.end_mark)); !cause.empty())
      return builder.error_at(at, cause);
  }
  const bool is_typed = tag.empty() ? scalar.style == YAML_PLAIN_SCALAR_STYLE
                                    : is_one_of(tag, {YAML_INT_TAG, YAML_FLOAT_TAG, YAML_BOOL_TAG, YAML_NULL_TAG});
  const bool is_merge_key = is_typed && text == "<<";
  return builder.scalar(is_typed ? typed_scalar(std::move(text), line)
                                 : Value{.kind = Kind::kString, .line = line, .text = std::move(text)},
                        text_of(scalar.anchor), is_merge_key);
}

Status add_event(DocumentBuilder& builder, const YamlSlips& slips, const yaml_event_t& event) {
  const int line = line_of(event.start_mark);
  switch (event.type) {
    case YAML_SCALAR_EVENT:
      return add_scalar(builder, slips, event);
    case YAML_ALIAS_EVENT:
      return builder.alias(text_of(event.data.alias.anchor), line);
    case YAML_SEQUENCE_START_EVENT:
      return builder.open(Kind::kList, line, text_of(event.data.sequence_start.anchor));
    case YAML_MAPPING_START_EVENT:
      return builder.open(Kind::kMap, line, text_of(event.data.mapping_start.anchor));
    case YAML_SEQUENCE_END_EVENT:
    case YAML_MAPPING_END_EVENT:
      return builder.close();
    default:
      return {};
  }
}

class YamlParser {
 public:
  explicit YamlParser(DocumentBuilder& builder) : builder_(builder) {
    yaml_parser_initialize(&parser_);
    yaml_parser_set_input(&parser_, &YamlParser::read, this);
  }
  YamlParser(const YamlParser&) = delete;
  YamlParser& operator=(const YamlParser&) = delete;
  ~YamlParser() { yaml_parser_delete(&parser_); }

  Status run() {
    while (true) {
      yaml_event_t event;
      if (yaml_parser_parse(&parser_, &event) == 0) return failure();
      const std::unique_ptr<yaml_event_t, decltype(&yaml_event_delete)> owner(&event, &yaml_event_delete);
      if (event.type == YAML_STREAM_END_EVENT) return {};
      TRY(add_event(builder_, slips_, event));
    }
  }

 private:
  static int read(void* data, unsigned char* buffer, std::size_t size, std::size_t* size_read) {
    auto& self = *static_cast<YamlParser*>(data);
    const auto text = self.builder_.take_text(size, line_of(self.parser_.mark));
    if (!text) {
      self.read_error_ = text.error();
      return 0;
    }
    self.slips_.read(*text);
    std::ranges::copy(*text, buffer);
    *size_read = text->size();
    return 1;
  }

  [[nodiscard]] tl::unexpected<Error> failure() const {
    if (read_error_) return tl::unexpected(*read_error_);
    const std::string_view problem = parser_.problem != nullptr ? parser_.problem : "out of memory";
    if (parser_.error == YAML_READER_ERROR) {
      // libyaml decodes ahead of its mark, and stops at the bad byte.
      const auto lines_ahead = std::count(parser_.buffer.pointer, parser_.buffer.last, '\n');
      return builder_.error_at(line_of(parser_.mark) + static_cast<int>(lines_ahead),
                               fmt::format("not UTF-8 text, nor UTF-16 with a byte-order mark: {}", problem));
    }
    const int line = line_of(parser_.problem_mark);
    const std::string_view context = parser_.context != nullptr ? parser_.context : "";
    const int first_line = contains(context, "simple key") ? line_of(parser_.context_mark) : line;
    if (const auto [at, cause] = slips_.within(first_line, line); !cause.empty()) return builder_.error_at(at, cause);
    if (context.ends_with(" a tag") || contains(problem, "tag handle")) return builder_.error_at(line, kTagSlip);
    if (context.empty()) return builder_.error_at(line, problem);
    return builder_.error_at(
        line, fmt::format("{}, {} that starts on line {}", problem, context, line_of(parser_.context_mark)));
  }

  DocumentBuilder& builder_;
  yaml_parser_t parser_{};
  std::optional<Error> read_error_;
  YamlSlips slips_;
};

}  // namespace

Status parse_yaml(DocumentBuilder& builder) { return YamlParser(builder).run(); }

}  // namespace inforce
