#include "areas/rollout/check/lists.h"

#include <algorithm>

#include "areas/rollout/api/revisions.h"
#include "kube/client/api.h"

namespace inforce::rollout {

ApiResult<std::vector<Workload>> list_workloads(Client& client, Kind kind, const std::string& namespace_name,
                                                std::string_view label_selector) {
  const ListQuery query{.collection = Collection(resource_of(kind), namespace_name),
                        .label_selector = std::string(label_selector),
                        .mask = workload_mask()};
  return list_as<Workload>(client, query, [kind](const Value& object) { return Workload::read(kind, object); });
}

ApiResult<std::optional<Workload>> find_workload(Client& client, const Rollout& rollout) {
  if (!path_segment(rollout.workload)) return std::nullopt;
  const auto object =
      Api<>(client, resource_of(rollout.kind), rollout.meta.namespace_name).get(rollout.workload, workload_mask());
  if (object) return Workload::read(rollout.kind, *object);
  if (object.error().is_not_found()) return std::nullopt;
  return tl::unexpected(object.error());
}

ApiResult<std::vector<Pod>> list_pods(Client& client, const Workload& workload, std::span<const PodSet> sets) {
  auto pods = TRY(Api<Pod>(client, workload.meta.namespace_name).list({.label_selector = workload.selector}));
  std::erase_if(pods, [&](const Pod& pod) {
    const auto owns_it = [&](const PodSet& set) { return set.meta.uid == pod.owner_uid; };
    return pod.owner_uid != workload.meta.uid && std::ranges::none_of(sets, owns_it);
  });
  return pods;
}

ApiResult<Versions> read_versions(Client& client, const Workload& workload) {
  const bool is_a_deployment = workload.kind == Kind::kDeployment;
  const ListQuery query{.collection = Collection(history_of(workload.kind), workload.meta.namespace_name),
                        .label_selector = workload.selector,
                        .mask = history_mask(workload.kind)};
  Versions versions{owned_by(workload.meta.uid,
                             TRY(list_as<PodSet>(client, query, is_a_deployment ? &PodSet::read : &read_revision)))};
  if (is_a_deployment) return versions;
  versions.pods = TRY(list_pods(client, workload, {}));
  versions.sets = sets_of_revisions(workload, std::move(versions.sets), versions.pods, client.now());
  return versions;
}

ApiResult<Value> read_version(Client& client, const Workload& workload, const std::string& name) {
  std::vector<Value> found =
      TRY(Api<>(client, history_of(workload.kind), workload.meta.namespace_name)
              .list({.field_selector = field_equals("metadata.name", name), .mask = history_mask(workload.kind)}));
  return found.empty() || controller_of(found[0])["uid"].text != workload.meta.uid ? Value{} : std::move(found[0]);
}

}  // namespace inforce::rollout
