// The requests that carry out the controller's actions. Each fails if its object has changed since it was read.
#pragma once

#include "areas/rollout/plan/split.h"
#include "kube/client/client.h"

namespace inforce::rollout {

Request write_status(const Rollout& rollout, const RolloutStatus& status);
// Kruise's goes either way, as nothing would ever remove it.
Request set_finalizer(const Rollout& rollout, bool is_wanted);

Request adopt(const Workload& workload);
// A dry run of a new template. Its reply shows a Hold if the webhook acts.
Request probe(const Workload& workload);
Request record_stable(const Workload& workload, const PodSet& stable);
// The webhook puts the user's values back, so that server-side apply never takes us for their owner.
Request hand_back(const Workload& workload, bool lets_go);

// `move.set` must exist.
Request carry_out(const Move& move);
Request set_fence(const PodSet& set, bool is_wanted);
// A null template forgets the saved one.
Request save_stable(const Rollout& rollout, const Value& pod_template);

// For these two, `deployment` has its template.
Request create_canary(const Value& workload, const Move& move);
Request create_stable(const Value& workload, const Value& pod_template, const Hold& hold, const std::string& name,
                      Count replicas);

// For a ReplicaSet whose name is taken.
std::string name_beside(const std::string& wanted, const PodSet& namesake);

}  // namespace inforce::rollout
