#include "base/text_reader.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdint>

namespace inforce {
namespace {

constexpr std::size_t kPieceBytes = std::size_t{64} << 10;

void append_utf8(std::string& out, std::uint32_t code) {
  const int continuations = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  const std::uint32_t lead_bits = continuations == 0 ? 0 : 0xFF80U >> continuations;
  out += static_cast<char>(lead_bits | code >> (6 * continuations));
  for (int shift = 6 * (continuations - 1); shift >= 0; shift -= 6)
    out += static_cast<char>(0x80 | (code >> shift & 0x3F));
}

}  // namespace

Result<TextReader> TextReader::open(const std::string& path) {
  const bool is_stdin = path == "-";
  Descriptor file(is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return fail("{}: {}", path, last_system_error());
  return TextReader(is_stdin ? "standard input" : path, std::move(file));
}

TextReader TextReader::from_memory(std::string name, std::string bytes) {
  TextReader reader(std::move(name), Descriptor());
  reader.undecoded_ = std::move(bytes);
  return reader;
}

Result<std::string_view> TextReader::next() {
  TRY(fill(1));
  text_is_used_ = true;
  return std::string_view(text_);
}

Result<TextReader::Preview> TextReader::peek(std::size_t bytes) {
  TRY(fill(bytes));
  return Preview{text_, !file_};
}

Status TextReader::fill(std::size_t bytes) {
  if (std::exchange(text_is_used_, false)) text_.clear();
  if (bytes > kPieceBytes) text_.reserve(bytes + 2 * kPieceBytes);  // untouched pages cost nothing; copies would
  while (text_.size() < bytes && (file_ || !undecoded_.empty())) {
    if (file_ && TRY(in_context(name_, read_some(file_.get(), undecoded_, kPieceBytes))) == 0) file_ = Descriptor();
    if (encoding_ == Encoding::kUndecided) {
      if (file_ && undecoded_.size() < 4) continue;
      choose_encoding();
    }
    if (encoding_ == Encoding::kUtf8) {
      text_ += undecoded_;
      undecoded_.clear();
    } else {
      TRY(decode_utf16());
    }
  }
  return {};
}

void TextReader::choose_encoding() {
  const auto take_mark = [this](std::string_view mark) {
    const bool found = undecoded_.starts_with(mark);
    if (found) undecoded_.erase(0, mark.size());
    return found;
  };
  // With no mark, UTF-16 shows in the zero half of the first character, which is ASCII in all that we read.
  const bool has_pair = undecoded_.size() >= 2 && (undecoded_[0] == '\0') != (undecoded_[1] == '\0');
  if (take_mark("\xFF\xFE") || (has_pair && undecoded_[1] == '\0')) {
    encoding_ = Encoding::kUtf16Little;
  } else if (take_mark("\xFE\xFF") || has_pair) {
    encoding_ = Encoding::kUtf16Big;
  } else {
    take_mark("\xEF\xBB\xBF");
    encoding_ = Encoding::kUtf8;
  }
}

Status TextReader::decode_utf16() {
  const std::size_t high = encoding_ == Encoding::kUtf16Big ? 0 : 1;
  const auto unit_at = [&](std::size_t at) -> std::uint32_t {
    return static_cast<unsigned char>(undecoded_[at + high]) << 8 |
           static_cast<unsigned char>(undecoded_[at + 1 - high]);
  };
  std::size_t at = 0;
  for (; at + 2 <= undecoded_.size(); at += 2) {
    std::uint32_t code = unit_at(at);
    if (code >= 0xD800 && code < 0xE000) {
      if (at + 4 > undecoded_.size()) break;
      at += 2;
      if (code >= 0xDC00 || (unit_at(at) & 0xFC00) != 0xDC00) return fail("{}: broken UTF-16", name_);
      code = 0x10000 + ((code & 0x3FF) << 10 | (unit_at(at) & 0x3FF));
    }
    append_utf8(text_, code);
  }
  undecoded_.erase(0, at);
  if (!file_ && !undecoded_.empty()) return fail("{}: UTF-16 that ends in the middle of a character", name_);
  return {};
}

}  // namespace inforce
