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

}  // namespace

std::string ListQuery::target(std::string_view parameters) const {
  std::string text = fmt::format("{}?{}", path, parameters);
  if (!label_selector.empty()) text += "&labelSelector=" + url_encode(label_selector);
  if (!field_selector.empty()) text += "&fieldSelector=" + url_encode(field_selector);
  return text;
}

Pager::Pager(ListQuery query) : query_(std::move(query)), limit_(kMostPageItems) {
  body_.reserve((kMostPageMebibytes << 20) + JsonView::kPadding);  // only the part in use takes memory
}

Request Pager::request() {
  const auto append = [this](std::string_view piece) -> Status {
    is_too_large_ = body_.size() + piece.size() > kMostPageMebibytes << 20;
    if (is_too_large_) return fail("a page of the list is larger than {} MiB", kMostPageMebibytes);
    body_ += piece;
    return {};
  };
  is_too_large_ = false;
  const bool asks_the_cache = query_.may_lag && token_.empty() && limit_ == kMostPageItems;
  return {.target = query_.target(fmt::format("limit={}{}", limit_, asks_the_cache ? "&resourceVersion=0" : "")) +
                    (token_.empty() ? "" : "&continue=" + url_encode(token_)),
          .accept = query_.wants_only_metadata ? "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"
                                               : "application/json",
          .on_try = [this] { body_.clear(); },
          .on_body = append};
}

ApiResult<bool> Pager::take(const ApiResult<void>& reply, const std::function<Status(JsonView item)>& on_item) {
  // Pages are limited by count but held in bytes, so one of unusually large objects is asked for again, shorter.
  if (is_too_large_ && limit_ > 1) {
    limit_ = std::max<std::size_t>(limit_ / 8, 1);
    return true;
  }
  TRY(reply);
  const ListPage page = TRY(from_reply(parse_list_page(JsonView(body_))));
  for (const JsonView item : page.items) TRY(from_reply(on_item(item)));
  empty_pages_ = page.items.empty() ? empty_pages_ + 1 : 0;
  if ((!token_.empty() && page.continue_token == token_) || empty_pages_ > kMostEmptyPagesInARow) {
    return tl::unexpected(ApiError{{"the server's list never ends", true}});
  }
  if (!page.items.empty()) {
    limit_ = std::clamp<std::size_t>(kWantedPageBytes * page.items.size() / body_.size(), 1, kMostPageItems);
  }
  token_ = page.continue_token;
  resource_version_ = page.resource_version;
  return !token_.empty();
}

ApiResult<void> list(Client& client, const ListQuery& query, const ListHandler& handler) {
  for (int starts = 1;; ++starts) {
    handler.on_start();
    Pager pager(query);
    ApiResult<bool> goes_on = true;
    while (goes_on && *goes_on) goes_on = pager.take(client.stream(pager.request()), handler.on_item);
    if (goes_on) return {};
    if (goes_on.error().status != 410 || starts == kMostStarts) return tl::unexpected(goes_on.error());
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
