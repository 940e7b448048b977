// The requests that carry out the controller's actions. Each fails if its object has changed since it was read.
#pragma once

#include "areas/rollout/plan/action.h"
#include "kube/client/collection.h"

namespace inforce::rollout {

using inforce::collection_of;
inline Collection collection_of(const Workload& workload) {
  return Collection(resource_of(workload.kind), workload.meta.namespace_name);
}

Request write_status(const Rollout& rollout, const RolloutStatus& status);
// Kruise's goes either way, as nothing would ever remove it.
Request set_finalizer(const Rollout& rollout, bool is_wanted);

Request adopt(const Workload& workload);
// A dry run of a new template. Its reply shows a Hold if the webhook acts.
Request probe(const Workload& workload);
Request record_stable(const Workload& workload, const PodSet& stable);
// The webhook puts the user's values back, so that server-side apply never takes us for their owner.
Request hand_back(const Workload& workload, bool lets_go);

// Has the webhook give it the template of that ReplicaSet or ControllerRevision. Fails if that is too large.
Result<Request> restore_template(const Workload& workload, const Value& version, std::string_view field_manager);

Request set_partition(const Workload& stateful_set, Count partition);
Request pin_stable(const Workload& stateful_set, const PodSet& stable);
Request nudge(const Workload& stateful_set);
Request delete_pod(const Pod& pod);
Request label_pod(const Pod& pod, const std::string& rollout_id, Count batch);

// `move.set` must exist.
Request carry_out(const Move& move);
Request set_fence(const PodSet& set, bool is_wanted);
// A null template forgets the saved one.
Request save_stable(const Rollout& rollout, const Value& pod_template);

// For these two, `workload` has its template.
Request create_canary(const Value& workload, const Move& move, const MetadataPatch& patch);
Request create_stable(const Value& workload, const Value& pod_template, const Hold& hold, const std::string& name,
                      Count replicas);

// For a ReplicaSet whose name is taken.
std::string name_beside(const std::string& wanted, const PodSet& namesake);

}  // namespace inforce::rollout
