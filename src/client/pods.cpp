#include "client/pods.h"

#include "api/pod_json.h"
#include "client/list.h"

namespace inforce {
namespace {

Result<std::string> path_of(const PodScope& scope) {
  std::string path = "/api/v1";
  if (!scope.namespace_name.empty()) path += "/namespaces/" + TRY(path_segment(scope.namespace_name));
  path += "/pods";
  if (!scope.name.empty()) path += "/" + TRY(path_segment(scope.name));
  return path;
}

}  // namespace

ApiResult<PodsByNode> list_pods(Client& client, const PodScope& scope, const PodListing& listing) {
  const auto path = path_of(scope);
  if (!path) return tl::unexpected(ApiError{path.error()});

  PodsByNode pods;
  const auto add = [&](JsonView json) -> Status {
    Pod pod = TRY(parse_pod(json, {.keep_labels = listing.keep_labels}));
    if (listing.keep(pod) && !pod.node.empty()) pods[pod.node].push_back(std::move(pod));
    return {};
  };
  if (scope.name.empty()) {
    const ListQuery query{*path, scope.selector.text(),
                          scope.node.empty() ? "" : field_equals("spec.nodeName", scope.node)};
    TRY(list(client, query, {.on_start = [&] { pods.clear(); }, .on_item = add}));
  } else {
    std::string body = TRY(client.fetch({.target = *path}));
    if (const Status added = add(JsonView(body)); !added) return tl::unexpected(ApiError{added.error()});
  }
  return pods;
}

}  // namespace inforce
