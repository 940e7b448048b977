// Gathers observations from wherever the user points: a cluster, files or a capture.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "areas/limits/evidence/readers/node_reader.h"
#include "check/area.h"
#include "check/ignore.h"
#include "check/run_context.h"
#include "kube/api/pod/pod_scope.h"
#include "kube/client/client.h"
#include "kube/client/pods.h"

namespace inforce::limits {

struct Sources {
  PodScope scope;  // as the user gave it: an empty namespace may yet mean the context's
  bool all_namespaces = false;
  std::vector<std::string> pod_files;
  ReaderOptions reader;
  std::string kubelet_metrics;
  KubeletFiles kubelet_files;
  std::string capture;
  std::optional<Duration> settle;
  SharedPodList* shared_pods = nullptr;  // if another area lists the same pods
  std::optional<Time> waiting_since;     // with --wait, under which pods that have yet to start are pending

  void narrow_to(const Scope& asked) {
    scope.namespace_name = asked.namespace_name;
    scope.selector = asked.selector;
    all_namespaces = asked.all_namespaces;
    shared_pods = asked.shared_pods;
    waiting_since = asked.waiting_since;
  }

  [[nodiscard]] bool is_offline() const { return !pod_files.empty() || !capture.empty(); }
};

// Returns the scope in words, such as "in namespace shop".
Result<std::string> observe(const Sources& sources, const RunContext& context, const IgnoreList& ignores,
                            bool keep_labels, const ObservationSink& sink,
                            const std::function<void(const Pod&)>& on_starting = {});

}  // namespace inforce::limits
