// Reads a list of any length, a page at a time.
#pragma once

#include <functional>
#include <string>

#include "api/json_view.h"
#include "client/client.h"

namespace inforce {

struct ListQuery {
  std::string path;  // such as /api/v1/pods
  std::string label_selector;
  std::string field_selector;
};

struct ListHandler {
  // Comes first, and again if the list expires and starts over: drop the items seen so far.
  std::function<void()> on_start;
  std::function<Status(JsonView item)> on_item;
};

// The items are one consistent, whole list only if this succeeds.
ApiResult<void> list(Client& client, const ListQuery& query, const ListHandler& handler);

// One term of a field selector, with the value escaped.
std::string field_equals(std::string_view field, std::string_view value);

}  // namespace inforce
