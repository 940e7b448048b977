#include "client/pods.h"

#include <utility>
#include "api/pod_json.h"
#include "client/list.h"

namespace inforce {

Result<std::string> path_of(const PodScope& scope) {
  std::string path = "/api/v1";
  if (!scope.namespace_name.empty()) path += "/namespaces/" + TRY(path_segment(scope.namespace_name));
  path += "/pods";
  if (!scope.name.empty()) path += "/" + TRY(path_segment(scope.name));
  return path;
}

ApiResult<PodsByNode> list_pods(Client& client, const PodScope& scope, const PodListing& listing) {
  const auto path = path_of(scope);
  if (!path) return tl::unexpected(ApiError{path.error()});

  PodsByNode pods;
  const auto add = [&](JsonView json) -> Status {
    Pod pod = TRY(parse_pod(json, {.keep_labels = listing.keep_labels}));
    if (listing.keep(pod)) pods[pod.node].add(pod);
    return {};
  };
  if (scope.name.empty()) {
    const ListQuery query{*path, scope.selector.text(),
                          scope.node.empty() ? "" : field_equals("spec.nodeName", scope.node)};
    TRY(list(client, query, {.on_start = [&] { pods.clear(); }, .on_item = add}));
  } else {
    std::string body = TRY(client.fetch({.target = *path}));
    TRY(from_reply(add(JsonView(body))));
  }
  return pods;
}

ApiResult<std::optional<Pod>> read_again(Client& client, const Pod& pod) {
  auto body = client.fetch(
      {.target = TRY(as_api_result(path_of({pod.namespace_name, pod.name}))), .timeout = std::chrono::seconds(20)});
  if (!body) {
    if (body.error().is_not_found()) return std::nullopt;
    return tl::unexpected(body.error());
  }
  Pod now = TRY(from_reply(parse_pod(JsonView(*body), {.keep_labels = true})));
  return now.uid == pod.uid ? std::optional(std::move(now)) : std::nullopt;
}

void SharedPodList::add(JsonView item) {
  if (has_ended_ || !pods_) return;
  if (const auto pod = parse_pod(item, {.keep_labels = keep_labels_}); !pod) {
    end(false);
  } else {
    (*pods_)[pod->node].add(*pod);
  }
}

void SharedPodList::end(bool is_whole) {
  if (!std::exchange(has_ended_, true) && !is_whole) pods_.reset();
}

std::optional<PodsByNode> SharedPodList::take(EventLoop& loop) {
  loop.run_until([this] { return has_ended_; });
  return std::exchange(pods_, std::nullopt);
}

}  // namespace inforce
