// Reads a list of any length, a page at a time.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "kube/api/json_view.h"
#include "kube/api/protobuf.h"
#include "kube/client/collection.h"
#include "kube/client/incoming_page.h"

namespace inforce {

struct ListQuery {
  Collection collection;
  std::string label_selector;
  std::string field_selector;
  bool wants_only_metadata = false;  // so that no Secret's data is ever sent

  // From the server's cache, which has an index of pods by node. It may lag, and may come in one page.
  bool may_lag = false;

  std::optional<std::int64_t> exact_revision;  // as it was then; for a list of one page

  Mask mask;  // for each item; without one they come whole
  // In place of a mask. The list is asked for as protobuf, and if it comes so, its items have only these fields.
  const protobuf::Message* protobuf_fields = nullptr;

  // With the selectors, after the given parameters.
  [[nodiscard]] Request request(std::string_view parameters) const;
};

using OnItem = std::function<Status(JsonView item)>;

struct ListHandler {
  // Comes first, and again if the list expires and starts over: drop the items seen so far.
  std::function<void()> on_start;
  OnItem on_item;
};

// One pass over a list, for a caller that sends the requests itself.
class Pager {
 public:
  explicit Pager(ListQuery query);

  // For the next page, which it collects in this pager.
  Request request();
  // Hands over the items of the page that came. Returns whether more is to be asked for.
  ApiResult<bool> take(const ApiResult<void>& reply, const OnItem& on_item);
  [[nodiscard]] const std::string& resource_version() const { return resource_version_; }

  // The page after the one that is arriving may be asked for already, once that one has named it.
  [[nodiscard]] bool can_ask_ahead() const;
  Request request_ahead();
  // After `take`. If what was asked for ahead is indeed the next page, this takes the place of `request`.
  bool turn_to_page_ahead();
  // From now on, pages are of the usual length and none is asked for ahead. Returns false if that is no change.
  bool slow_down();

 private:
  // It has hurried once it has asked for a long page, or for one ahead.
  enum class Pace { kUsual, kHurried, kSlowedDown };

  Request request_into(IncomingPage& page, std::string_view token);

  ListQuery query_;
  std::size_t limit_;
  std::string token_;
  std::string resource_version_;
  std::unique_ptr<IncomingPage> page_;
  std::unique_ptr<IncomingPage> page_ahead_;
  std::string token_ahead_;
  Pace pace_ = Pace::kUsual;
  int empty_pages_ = 0;
};

// The items are one consistent, whole list only if this succeeds.
ApiResult<void> list(Client& client, const ListQuery& query, const ListHandler& handler);

// One term of a field selector, with the value escaped.
std::string field_equals(std::string_view field, std::string_view value);

}  // namespace inforce
