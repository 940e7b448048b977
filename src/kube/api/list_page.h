// One page of a Kubernetes list.
#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "kube/api/json_view.h"

namespace inforce {

struct ListPage {
  std::string kind;
  std::string resource_version;
  std::string continue_token;   // empty on the last page
  std::vector<JsonView> items;  // views into the page's text
};

// Fails unless the text is one whole object with `items`, so that a cut-off or foreign reply is never an empty list.
Result<ListPage> parse_list_page(JsonView text);

// parse_list_page checks only what it reads. This checks every byte.
bool is_valid_json(JsonView text);

}  // namespace inforce
