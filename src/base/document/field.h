// Typed access to a document, with errors that name the file, the line and the field.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/document/document.h"

namespace inforce {

// A view: the file's name and the document must outlive it. A field that is absent reads as a null one does.
// With no file's name, as for a stored object, errors give the field's whole path instead.
class Field {
 public:
  Field(std::string_view file, const Value& node) : file_(file), node_(&node), line_(node.line), name_(node.key) {}

  // Asking a non-mapping for a key is an error, which the first read of the result reports.
  [[nodiscard]] Field operator[](std::string_view key) const;

  [[nodiscard]] bool is_set() const { return node_ != nullptr && node_->kind != Value::Kind::kNull; }
  [[nodiscard]] const Value* node() const { return node_; }
  [[nodiscard]] const std::string& name() const { return name_; }

  // "" when unset.
  Result<std::string> text() const;
  Result<std::string> required_text() const;
  // Both also take their value in quotes.
  Result<bool> boolean(bool when_unset = false) const;
  Result<std::optional<std::int64_t>> integer() const;
  // Both are empty when unset.
  Result<std::vector<Field>> list() const;
  Result<std::vector<Field>> entries() const;
  Result<std::vector<std::string>> text_list() const;

  // Fails for a number such as 024, which YAML reads as 20.
  Status refuse_octal() const;
  Status allow_only(std::initializer_list<std::string_view> keys) const;

  // "file:line: name"
  [[nodiscard]] std::string where() const;
  [[nodiscard]] tl::unexpected<Error> error(std::string_view cause) const;

 private:
  [[nodiscard]] tl::unexpected<Error> expected(std::string_view what) const;
  Result<std::vector<Field>> children(Value::Kind kind, std::string_view what) const;

  std::string_view file_;
  const Value* node_;
  int line_;
  std::string name_;
  std::string path_;               // only where there is no file
  bool is_not_a_mapping_ = false;  // then this still stands for the field that should have been one
};

}  // namespace inforce
