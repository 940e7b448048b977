// Feeds a stream of JSON documents to a DocumentBuilder. libyaml would refuse some valid JSON, such as surrogate pairs.
#include <iterator>
#include <nlohmann/json.hpp>

#include "base/document/document_builder.h"

namespace inforce {
namespace {

using Json = nlohmann::json;
using Kind = Value::Kind;

// The builder's text, a character at a time, counting lines.
class Source {
 public:
  explicit Source(DocumentBuilder& builder) : builder_(builder) {}

  bool at_end() {
    if (piece_.empty() && status) {
      const auto next = builder_.take_text(std::size_t{64} << 10, line_);
      if (next) {
        piece_ = *next;
      } else {
        status = tl::unexpected(next.error());
      }
    }
    return piece_.empty();
  }
  [[nodiscard]] char front() const { return piece_.front(); }
  void advance() {
    line_of_last_ = line_;
    if (front() == '\n') ++line_;
    piece_.remove_prefix(1);
  }
  bool skip_to_next_document() {
    while (!at_end() && std::isspace(static_cast<unsigned char>(front())) != 0) advance();
    return !at_end();
  }
  [[nodiscard]] int line() const { return line_of_last_; }

  Status status;  // the first error, whether from reading or from building

 private:
  DocumentBuilder& builder_;
  std::string_view piece_;
  int line_ = 1;
  int line_of_last_ = 1;
};

// Only ever compared with the end.
struct SourceIterator {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = char;

  Source* source;

  char operator*() const { return source->front(); }
  SourceIterator& operator++() {
    source->advance();
    return *this;
  }
  bool operator==(const SourceIterator& /*end*/) const { return source->at_end(); }
};

class Events final : public Json::json_sax_t {
 public:
  Events(DocumentBuilder& builder, Source& source) : builder_(builder), source_(source) {}

  bool null() override { return scalar(Kind::kNull, ""); }
  bool boolean(bool value) override { return scalar(Kind::kBool, value ? "true" : "false"); }
  bool number_integer(number_integer_t value) override { return scalar(Kind::kNumber, std::to_string(value)); }
  bool number_unsigned(number_unsigned_t value) override { return scalar(Kind::kNumber, std::to_string(value)); }
  bool number_float(number_float_t /*value*/, const string_t& text) override { return scalar(Kind::kNumber, text); }
  bool string(string_t& text) override { return scalar(Kind::kString, text); }
  bool key(string_t& text) override { return scalar(Kind::kString, text); }
  bool binary(binary_t& /*bytes*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return note(builder_.open(Kind::kMap, source_.line())); }
  bool start_array(std::size_t /*size*/) override { return note(builder_.open(Kind::kList, source_.line())); }
  bool end_object() override { return note(builder_.close()); }
  bool end_array() override { return note(builder_.close()); }

  // The library's own message quotes the text, which may be a credential.
  bool parse_error(std::size_t /*position*/, const std::string& /*token*/, const Json::exception& /*error*/) override {
    return note(builder_.error_at(source_.line(), source_.at_end() ? "the JSON is cut off" : "broken JSON"));
  }

 private:
  bool scalar(Kind kind, std::string text) {
    return note(builder_.scalar({.kind = kind, .line = source_.line(), .text = std::move(text)}));
  }
  bool note(Status status) {
    if (source_.status) source_.status = std::move(status);
    return source_.status.has_value();
  }

  DocumentBuilder& builder_;
  Source& source_;
};

}  // namespace

Status parse_json(DocumentBuilder& builder) {
  Source source(builder);
  Events events(builder, source);
  while (source.status && source.skip_to_next_document()) {
    Json::sax_parse(SourceIterator{&source}, SourceIterator{&source}, &events, Json::input_format_t::json, false);
  }
  return source.status;
}

}  // namespace inforce
