#include "client/list.h"

#include <algorithm>

#include "api/list_page.h"
#include "base/text.h"

namespace inforce {
namespace {

constexpr std::size_t kMostPageItems = 500;
constexpr std::size_t kWantedPageBytes = std::size_t{4} << 20;
constexpr std::size_t kMostPageMebibytes = 16;
constexpr int kMostStarts = 4;
constexpr int kMostEmptyPagesInARow = 100'000;

class Pager {
 public:
  Pager(Client& client, const ListQuery& query) : client_(client), query_(query) {
    body_.reserve((kMostPageMebibytes << 20) + JsonView::kPadding);  // only the part in use takes memory
  }

  ApiResult<void> read_all(const ListHandler& handler) {
    handler.on_start();
    std::string token;
    int empty_pages = 0;
    do {
      TRY(fetch_page(token));
      const auto page = parse_list_page(JsonView(body_));
      if (!page) return tl::unexpected(ApiError{page.error()});
      for (const JsonView item : page->items) {
        if (const Status taken = handler.on_item(item); !taken) return tl::unexpected(ApiError{taken.error()});
      }
      empty_pages = page->items.empty() ? empty_pages + 1 : 0;
      if ((!token.empty() && page->continue_token == token) || empty_pages > kMostEmptyPagesInARow) {
        return tl::unexpected(ApiError{{"the server's list never ends"}});
      }
      if (!page->items.empty()) {
        limit_ = std::clamp<std::size_t>(kWantedPageBytes * page->items.size() / body_.size(), 1, kMostPageItems);
      }
      token = page->continue_token;
    } while (!token.empty());
    return {};
  }

 private:
  // Pages are limited by count but held in bytes, so one of unusually large objects is asked for again, shorter.
  ApiResult<void> fetch_page(const std::string& token) {
    while (true) {
      bool is_too_large = false;
      const auto append = [&](std::string_view piece) -> Status {
        is_too_large = body_.size() + piece.size() > kMostPageMebibytes << 20;
        if (is_too_large) return fail("a page of the list is larger than {} MiB", kMostPageMebibytes);
        body_ += piece;
        return {};
      };
      auto result = client_.stream({.target = target(token), .on_try = [&] { body_.clear(); }, .on_body = append});
      if (!is_too_large || limit_ == 1) return result;
      limit_ = std::max<std::size_t>(limit_ / 8, 1);
    }
  }

  [[nodiscard]] std::string target(const std::string& token) const {
    std::string text = fmt::format("{}?limit={}", query_.path, limit_);
    if (!query_.label_selector.empty()) text += "&labelSelector=" + url_encode(query_.label_selector);
    if (!query_.field_selector.empty()) text += "&fieldSelector=" + url_encode(query_.field_selector);
    if (!token.empty()) text += "&continue=" + url_encode(token);
    return text;
  }

  Client& client_;
  const ListQuery& query_;
  std::size_t limit_ = kMostPageItems;
  std::string body_;
};

}  // namespace

ApiResult<void> list(Client& client, const ListQuery& query, const ListHandler& handler) {
  Pager pager(client, query);
  for (int starts = 1;; ++starts) {
    auto result = pager.read_all(handler);
    if (result || result.error().status != 410 || starts == kMostStarts) return result;
  }
}

std::string field_equals(std::string_view field, std::string_view value) {
  std::string term = fmt::format("{}=", field);
  for (const char c : value) {
    if (c == '\\' || c == ',' || c == '=') term += '\\';
    term += c;
  }
  return term;
}

}  // namespace inforce
