#include "kube/client/list.h"

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace inforce {
namespace {

constexpr const char* kOnlyMetadata = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1";
constexpr std::size_t kUsualPageItems = 500;
// For each page etcd counts all the keys that are left, so in a long list few pages cost it far less.
constexpr std::size_t kMostProtobufItems = 1250;
constexpr int kMostStarts = 4;
constexpr int kMostEmptyPagesInARow = 100'000;

// A request that is cancelled when this goes.
class Asked {
 public:
  Asked(Client& client, Request request)
      : client_(client),
        id_(client.start_stream(std::move(request), [this](ApiResult<void> outcome) { reply = std::move(outcome); })) {}
  Asked(const Asked&) = delete;
  Asked& operator=(const Asked&) = delete;
  ~Asked() { client_.cancel(id_); }

  std::optional<ApiResult<void>> reply;

 private:
  Client& client_;
  Client::Id id_;
};

// Our timeout has no status, and etcd's comes as 500.
bool may_be_from_load(const ApiError& error) { return error.status == 0 || error.status == 429 || error.status >= 500; }

// The server makes the next page while one is sent and read.
ApiResult<void> list_once(Client& client, const ListQuery& query, const OnItem& on_item) {
  Pager pager(query);
  std::unique_ptr<Asked> ahead;
  for (bool goes_on = true; goes_on;) {
    if (ahead && !pager.turn_to_page_ahead()) ahead.reset();
    const auto asked = ahead ? std::exchange(ahead, nullptr) : std::make_unique<Asked>(client, pager.request());
    const auto& reply = asked->reply;
    if (client.loop().wait_until([&] { return reply || pager.can_ask_ahead(); }) && !reply)
      ahead = std::make_unique<Asked>(client, pager.request_ahead());
    client.loop().wait_until([&] { return reply.has_value(); });
    if (!reply) return tl::unexpected(ApiError{{"interrupted"}});
    if (!*reply && may_be_from_load(reply->error()) && pager.slow_down()) {
      ahead.reset();
    } else {
      goes_on = TRY(pager.take(*reply, on_item));
    }
  }
  return {};
}

}  // namespace

Request ListQuery::request(std::string_view parameters) const {
  Request request = collection.list(parameters);
  if (!label_selector.empty()) request.target += "&labelSelector=" + url_encode(label_selector);
  if (!field_selector.empty()) request.target += "&fieldSelector=" + url_encode(field_selector);
  if (exact_revision) request.target += fmt::format("&resourceVersion={}&resourceVersionMatch=Exact", *exact_revision);
  if (wants_only_metadata) request.accept = kOnlyMetadata;
  return request;
}

Pager::Pager(ListQuery query)
    : query_(std::move(query)),
      limit_(kUsualPageItems),
      page_(std::make_unique<IncomingPage>(query_.mask, query_.protobuf_fields)) {}

Request Pager::request() { return request_into(*page_, token_); }

Request Pager::request_into(IncomingPage& page, std::string_view token) {
  const bool asks_the_cache = query_.may_lag && token.empty() && limit_ == kUsualPageItems;
  Request request = query_.request(fmt::format("limit={}{}{}", limit_, asks_the_cache ? "&resourceVersion=0" : "",
                                               token.empty() ? "" : "&continue=" + url_encode(token)));
  if (query_.protobuf_fields != nullptr) request.accept = fmt::format("{}, {}", protobuf::kContentType, request.accept);
  if (limit_ > kUsualPageItems) pace_ = Pace::kHurried;
  page.collect(request, limit_);
  return request;
}

bool Pager::can_ask_ahead() const { return pace_ != Pace::kSlowedDown && !page_->early_continue_token().empty(); }

Request Pager::request_ahead() {
  if (!page_ahead_) page_ahead_ = std::make_unique<IncomingPage>(query_.mask, query_.protobuf_fields);
  pace_ = Pace::kHurried;
  token_ahead_ = page_->early_continue_token();
  return request_into(*page_ahead_, token_ahead_);
}

bool Pager::turn_to_page_ahead() {
  // A page that was sent again may have ended elsewhere.
  if (token_ahead_ != token_) return false;
  std::swap(page_, page_ahead_);
  return true;
}

bool Pager::slow_down() {
  if (pace_ != Pace::kHurried || page_->is_too_large()) return false;
  pace_ = Pace::kSlowedDown;
  limit_ = std::min(page_->limit(), kUsualPageItems);
  return true;
}

ApiResult<bool> Pager::take(const ApiResult<void>& reply, const OnItem& on_item) {
  // Pages are limited by count but held in bytes, so one of unusually large objects is asked for again, shorter.
  if (page_->is_too_large() && page_->limit() > 1) {
    limit_ = std::max<std::size_t>(page_->limit() / 8, 1);
    return true;
  }
  // A gateway may refuse the whole Accept header for the one type that it doesn't know.
  if (!reply && reply.error().status == 406 && std::exchange(query_.protobuf_fields, nullptr) != nullptr) return true;
  TRY(reply);
  const ListPage page = TRY(from_reply(page_->parse()));
  for (const JsonView item : page.items) TRY(from_reply(on_item(item)));
  resource_version_ = page.resource_version;
  empty_pages_ = page.items.empty() ? empty_pages_ + 1 : 0;
  if ((!token_.empty() && page.continue_token == token_) || empty_pages_ > kMostEmptyPagesInARow) {
    return tl::unexpected(ApiError{{"the server's list never ends", true}});
  }
  if (!page.items.empty()) {
    const std::size_t most = page_->is_protobuf() && pace_ != Pace::kSlowedDown ? kMostProtobufItems : kUsualPageItems;
    limit_ = std::clamp<std::size_t>(page_->room(page.items.size()), 1, most);
  }
  token_ = page.continue_token;
  return !token_.empty();
}

ApiResult<void> list(Client& client, const ListQuery& query, const ListHandler& handler) {
  for (int starts = 1;; ++starts) {
    handler.on_start();
    ApiResult<void> listed = list_once(client, query, handler.on_item);
    if (listed || listed.error().status != 410 || starts == kMostStarts) return listed;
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
