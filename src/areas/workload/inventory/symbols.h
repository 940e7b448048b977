// Texts that many pods have in common, each stored once.
#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace inforce::workload {

// It lasts as long as its table. Two from `intern` are equal if their texts are.
class Symbol {
 public:
  Symbol() = default;

  [[nodiscard]] std::string_view text() const { return text_ == nullptr ? "" : text_; }
  [[nodiscard]] bool is_empty() const { return text_ == nullptr; }
  bool operator==(const Symbol&) const = default;

 private:
  friend class Symbols;
  explicit Symbol(const char* text) : text_(text) {}

  const char* text_ = nullptr;
};

// For a set of names that is stored as one text, each between two line ends.
inline bool has_line(Symbol lines, std::string_view line) {
  return lines.text().find(std::string("\n").append(line).append("\n")) != std::string_view::npos;
}

class Symbols {
 public:
  Symbols();
  Symbols(const Symbols&) = delete;
  Symbols& operator=(const Symbols&) = delete;
  ~Symbols();

  Symbol intern(std::string_view text);
  // For a text that comes once, and is never compared.
  Symbol copy(std::string_view text);

 private:
  struct Table;
  std::unique_ptr<Table> table_;
};

}  // namespace inforce::workload
