// Reads workloads of any kind, and their versions, for a command. Each call waits for its replies.
#pragma once

#include "areas/rollout/api/objects.h"
#include "areas/rollout/api/pod.h"
#include "kube/client/client.h"

namespace inforce::rollout {

// An empty namespace stands for all.
ApiResult<std::vector<Workload>> list_workloads(Client& client, Kind kind, const std::string& namespace_name,
                                                std::string_view label_selector = "");
ApiResult<std::optional<Workload>> find_workload(Client& client, const Rollout& rollout);

struct Versions {
  std::vector<PodSet> sets;
  std::vector<Pod> pods;  // not of a Deployment, whose ReplicaSets have counted them
};

ApiResult<Versions> read_versions(Client& client, const Workload& workload);
ApiResult<std::vector<Pod>> list_pods(Client& client, const Workload& workload, std::span<const PodSet> sets);
// That ReplicaSet or ControllerRevision with its template. Null if it is gone, or someone else's.
ApiResult<Value> read_version(Client& client, const Workload& workload, const std::string& name);

}  // namespace inforce::rollout
