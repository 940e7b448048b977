// Where a host's memory is: totals, the largest cgroups and processes, and what the cluster stores.
#pragma once

#include "areas/gc/json.h"
#include "kube/client/client.h"

namespace inforce::gc {

inline constexpr std::array kCountedResources{"pods",
                                              "secrets",
                                              "configmaps",
                                              "jobs.batch",
                                              "pipelineruns.tekton.dev",
                                              "taskruns.tekton.dev",
                                              "workflows.argoproj.io"};

// With no cluster, pods go unnamed and objects uncounted, and a note says so. `resources` are counted beside the usual.
Result<Json> memory_distribution(const Result<Client*>& client, const std::string& cgroup_root,
                                 std::vector<std::string> resources, std::size_t most);

}  // namespace inforce::gc
