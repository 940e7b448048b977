#include "kube/client/pods.h"

#include <utility>
#include "kube/api/pod/pod_json.h"
#include "kube/client/list.h"

namespace inforce {

ApiResult<PodsByNode> list_pods(Client& client, const PodScope& scope, const PodListing& listing) {
  const Collection collection(resources::kPods, scope.namespace_name);

  PodsByNode pods;
  const auto add = [&](JsonView json) -> Status {
    Pod pod = TRY(parse_pod(json, {.keep_labels = listing.keep_labels}));
    if (listing.keep(pod)) pods[pod.node].add(pod);
    return {};
  };
  if (scope.name.empty()) {
    const ListQuery query{collection, scope.selector.text(),
                          scope.node.empty() ? "" : field_equals("spec.nodeName", scope.node)};
    TRY(list(client, query, {.on_start = [&] { pods.clear(); }, .on_item = add}));
  } else {
    std::string body = TRY(client.fetch(collection.get(scope.name)));
    TRY(from_reply(add(JsonView(body))));
  }
  return pods;
}

ApiResult<std::optional<Pod>> read_again(Client& client, const Pod& pod) {
  auto body = client.fetch(
      Collection(resources::kPods, pod.namespace_name).get(pod.name, {.timeout = std::chrono::seconds(20)}));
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
