// JSON text that has readable memory behind it, so that simdjson can parse it where it lies.
#pragma once

#include <string>
#include <string_view>

namespace inforce {

class JsonView {
 public:
  static constexpr std::size_t kPadding = 64;

  explicit JsonView(std::string& text) {
    text.reserve(text.size() + kPadding);
    text_ = text;
  }

  // `part` must lie inside this view.
  [[nodiscard]] JsonView slice(std::string_view part) const {
    JsonView view = *this;
    view.text_ = part;
    return view;
  }
  [[nodiscard]] std::string_view text() const { return text_; }

 private:
  std::string_view text_;
};

}  // namespace inforce
