// Observes a live cluster: lists its pods, reads their nodes, and reads the suspects again until they settle.
#pragma once

#include <optional>
#include <string>

#include "areas/limits/evidence/readers/node_reader.h"
#include "check/ignore.h"
#include "check/progress.h"
#include "kube/api/pod/pod_scope.h"
#include "kube/client/client.h"
#include "kube/client/pods.h"

namespace inforce::limits {

struct ScanOptions {
  PodScope scope;
  ReaderOptions reader;
  std::optional<KubeletConfig> kubelet;
  std::optional<Duration> settle;  // none: as long as pods and kubelets usually need
  bool keep_labels = false;
  SharedPodList* shared_pods = nullptr;
  std::function<void(const Pod&)> on_starting;  // if set, is told of each pod that has yet to start
};

// Each pod reaches the sink once. A node may come several times, each time with other pods.
Status scan_cluster(Client& client, const ScanOptions& options, const IgnoreList& ignores, Progress& progress,
                    const ObservationSink& sink);

}  // namespace inforce::limits
