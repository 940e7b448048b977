// Gathers observations from wherever the user points: a cluster, files or a capture.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "api/pod_scope.h"
#include "client/client.h"
#include "client/pods.h"
#include "limits/observation.h"
#include "report/ignore.h"
#include "report/surroundings.h"

namespace inforce::limits {

struct Sources {
  PodScope scope;  // as the user gave it: an empty namespace may yet mean the context's
  bool all_namespaces = false;
  std::vector<std::string> pod_files;
  std::string cgroup_root;
  std::string kubelet_metrics;
  KubeletFiles kubelet_files;
  std::string capture;
  std::optional<Duration> settle;
  SharedPodList* shared_pods = nullptr;  // if another area lists the same pods
  std::optional<Time> waiting_since;     // with --wait, under which pods that have yet to start are pending

  [[nodiscard]] bool is_offline() const { return !pod_files.empty() || !capture.empty(); }
};

// Returns the scope in words, such as "in namespace shop".
Result<std::string> observe(const Sources& sources, const Surroundings& surroundings, const IgnoreList& ignores,
                            bool keep_labels, const ObservationSink& sink,
                            const std::function<void(const Pod&)>& on_starting = {});

}  // namespace inforce::limits
