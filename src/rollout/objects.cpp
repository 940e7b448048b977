#include "rollout/objects.h"

#include <algorithm>

#include "api/object.h"
#include "api/selector.h"
#include "rollout/fingerprint.h"

namespace inforce::rollout {

Meta Meta::of(const Node& object) {
  const Node& metadata = object["metadata"];
  return {metadata["namespace"].text,
          metadata["name"].text,
          metadata["uid"].text,
          metadata["resourceVersion"].text,
          count_in(metadata["generation"]),
          creation_of(object).value_or(Time()),
          metadata["deletionTimestamp"].is_set()};
}

Rollout Rollout::read(const Node& object) {
  return {Meta::of(object),
          deployment_named_by(object),
          object["metadata"]["finalizers"].texts(),
          object["spec"]["disabled"].text == "true",
          read_spec(Field("", object)),
          Progress::read(object["status"])};
}

Deployment Deployment::read(const Node& object) {
  const Node& spec = object["spec"];
  const UsersValues shown = UsersValues::of(spec);
  const auto hold = Hold::of(object);
  return {.meta = Meta::of(object),
          .observed_generation = count_in(object["status"]["observedGeneration"]),
          .replicas = count_in(spec["replicas"]),
          .fingerprint = fingerprint_of(spec["template"]),
          .selector = Selector::of(spec["selector"]).text(),
          .is_managed = object["metadata"]["labels"][kManagedLabel].text == "true",
          .is_paused = shown.is_paused,
          .strategy = hold ? hold->saved.strategy : shown.strategy,
          .deadline = std::chrono::seconds(count_in(spec["progressDeadlineSeconds"])),
          .hold = hold};
}

ReplicaSet ReplicaSet::read(const Node& object) {
  const Node& metadata = object["metadata"];
  ReplicaSet set{.meta = Meta::of(object),
                 .fingerprint = fingerprint_of(object["spec"]["template"]),
                 .hash = metadata["labels"][kHashLabel].text,
                 .revision = count_in(metadata["annotations"]["deployment.kubernetes.io/revision"]),
                 .replicas = count_in(object["spec"]["replicas"])};
  if (set.hash.empty()) set.hash = metadata["labels"]["rollouts-pod-template-hash"].text;  // Argo's
  set.available = std::min(count_in(object["status"]["availableReplicas"]), set.replicas);
  set.is_observed = count_in(object["status"]["observedGeneration"]) >= set.meta.generation;
  if (const Node& desired = metadata["annotations"][kDesiredReplicas]; desired.is_set())
    set.desired_replicas = count_in(desired);
  for (const Node& owner : metadata["ownerReferences"].children) {
    if (owner["controller"].text != "true") continue;
    set.owner_name = owner["name"].text;
    set.owner_uid = owner["uid"].text;
  }
  return set;
}

std::vector<ReplicaSet> owned_by(const std::string& owner_uid, std::vector<ReplicaSet> all) {
  std::erase_if(all, [&](const ReplicaSet& set) { return set.owner_uid != owner_uid || set.meta.is_deleted; });
  std::ranges::sort(all, {}, [](const ReplicaSet& set) { return std::tie(set.meta.created, set.meta.name); });
  return all;
}

}  // namespace inforce::rollout
