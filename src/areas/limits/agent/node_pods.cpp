#include "areas/limits/agent/node_pods.h"

#include <utility>

#include "kube/api/pod/pod_json.h"

namespace inforce::limits {

NodePods::NodePods(Client& client, const std::string& node, bool keep_labels, Handler handler)
    : keep_labels_(keep_labels),
      handler_(std::move(handler)),
      watcher_(client,
               {.collection = Collection(resources::kPods),
                .field_selector = field_equals("spec.nodeName", node),
                .may_lag = true},
               {.on_list_start =
                    [this] {
                      set_current(false);
                      pods_.clear();
                    },
                .on_object = [this](WatchEvent::Type type, JsonView text) { return take(type, text); },
                .on_listed = [this] { set_current(true); },
                .on_error =
                    [this](const ApiError& error) {
                      set_current(false);
                      handler_.on_error(error);
                    }}) {
  watcher_.list_after_errors();
}

std::vector<Pod> NodePods::all() const {
  std::vector<Pod> pods;
  pods.reserve(pods_.size());
  for (const auto& [uid, pod] : pods_) pods.push_back(pod);
  return pods;
}

Status NodePods::take(WatchEvent::Type type, JsonView text) {
  Pod pod = TRY(parse_pod(text, {.keep_labels = keep_labels_}));
  const auto before = pods_.extract(pod.uid);
  const bool is_deleted = type == WatchEvent::Type::kDeleted;
  if (is_current_ && (is_deleted || !before || pod_to_json(before.mapped()) != pod_to_json(pod))) handler_.on_change();
  if (!is_deleted) pods_.emplace(pod.uid, pod);
  return {};
}

void NodePods::set_current(bool is_current) {
  if (std::exchange(is_current_, is_current) != is_current) handler_.on_change();
}

}  // namespace inforce::limits
