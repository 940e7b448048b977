#include "base/document/text_reader.h"

#include <fcntl.h>
#include <unistd.h>

#include <boost/endian/conversion.hpp>
#include <boost/locale/encoding_utf.hpp>
#include <cstdint>
#include <cstring>

namespace inforce {
namespace {

constexpr std::size_t kPieceBytes = std::size_t{64} << 10;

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
  if (take_mark("\xFF\xFE")) {
    encoding_ = Encoding::kUtf16Little;
  } else if (take_mark("\xFE\xFF")) {
    encoding_ = Encoding::kUtf16Big;
  } else {
    take_mark("\xEF\xBB\xBF");
    encoding_ = Encoding::kUtf8;
  }
}

Status TextReader::decode_utf16() try {
  using boost::endian::order;
  const order saved = encoding_ == Encoding::kUtf16Big ? order::big : order::little;
  std::u16string units(undecoded_.size() / 2, u'\0');
  std::memcpy(units.data(), undecoded_.data(), 2 * units.size());
  for (char16_t& unit : units) unit = boost::endian::conditional_reverse<std::uint16_t>(unit, saved, order::native);
  // The second half of this character is in the next piece.
  if (!units.empty() && boost::locale::utf::utf_traits<char16_t>::is_first_surrogate(units.back())) units.pop_back();
  text_ += boost::locale::conv::utf_to_utf<char>(units, boost::locale::conv::stop);
  undecoded_.erase(0, 2 * units.size());
  if (!file_ && !undecoded_.empty()) return fail("{}: UTF-16 that ends in the middle of a character", name_);
  return {};
} catch (const boost::locale::conv::conversion_error&) {
  return fail("{}: broken UTF-16", name_);
}

}  // namespace inforce
