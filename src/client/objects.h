// Requests whose replies are read as trees. For few objects, or small ones.
#pragma once

#include <string>
#include <vector>

#include "api/object.h"
#include "api/selector.h"
#include "client/list.h"

namespace inforce {

ApiResult<Node> to_object(ApiResult<std::string> reply);
ApiResult<Node> get_object(Client& client, std::string path);
ApiResult<std::vector<Node>> list_objects(Client& client, const ListQuery& query);

// Like Client::fetch, but it holds only what the mask keeps of the reply.
void fetch_parts(Client& client, Request request, Mask mask, Client::Done<Node> done);

ApiResult<Node> get_parts(Client& client, std::string path, Mask mask);

// With what `mask` keeps, and the labels.
Mask with_labels(Mask mask = Mask::of_identity());

// A 404 if there is none of that name.
ApiResult<Labels> labels_of_namespace(Client& client, const std::string& name);

// Keeps only what `cut_down` makes of each object.
template <class T, class CutDown>
ApiResult<std::vector<T>> list_as(Client& client, const ListQuery& query, CutDown cut_down) {
  std::vector<T> all;
  const auto add = [&](JsonView item) -> Status {
    all.push_back(cut_down(TRY(parse_listed(item))));
    return {};
  };
  TRY(list(client, query, {.on_start = [&] { all.clear(); }, .on_item = add}));
  return all;
}

// The name under which admission sees our requests. Before 1.27 that takes a dry run, which may be refused.
ApiResult<std::string> own_user_name(Client& client);

// Who the server takes us for, in words. Before 1.27 it can't be asked, and this describes the credentials instead.
std::string who_am_i(Client& client);

}  // namespace inforce
