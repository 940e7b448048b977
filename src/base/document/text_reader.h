// Reads a user's text file a piece at a time, as UTF-8 with no BOM, whichever way it was saved.
#pragma once

#include <string>
#include <string_view>

#include "base/os/file.h"
#include "base/result.h"

namespace inforce {

class TextReader {
 public:
  // "-" is standard input.
  static Result<TextReader> open(const std::string& path);
  static TextReader from_memory(std::string name, std::string bytes);

  [[nodiscard]] const std::string& name() const { return name_; }

  // The next piece, valid until the next call. It is empty only at the end.
  Result<std::string_view> next();

  struct Preview {
    std::string& text;  // may be given more capacity, but not changed
    bool is_all;
  };
  // At least `bytes` of what is left, or all of it, without using it up.
  Result<Preview> peek(std::size_t bytes);

 private:
  enum class Encoding { kUndecided, kUtf8, kUtf16Little, kUtf16Big };

  TextReader(std::string name, Descriptor file) : name_(std::move(name)), file_(std::move(file)) {}
  Status fill(std::size_t bytes);
  void choose_encoding();
  Status decode_utf16();

  std::string name_;
  Descriptor file_;  // closed once it has ended
  Encoding encoding_ = Encoding::kUndecided;
  std::string undecoded_;
  std::string text_;
  bool text_is_used_ = false;
};

}  // namespace inforce
