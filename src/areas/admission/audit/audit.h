// Finds the stored objects that would be denied or changed today, and the workloads whose next pod would be denied.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "check/area.h"
#include "kube/api/selector.h"
#include "kube/client/pods.h"

namespace inforce::admission {

struct AuditOptions {
  static constexpr std::size_t kUsualRate = 50;
  static constexpr std::size_t kUsualConcurrency = 8;

  std::vector<std::string> resources;  // as kubectl takes them
  std::string namespace_name;          // empty: the context's
  bool all_namespaces = false;
  Selector selector;
  std::size_t rate = kUsualRate;
  std::size_t concurrency = kUsualConcurrency;
  std::size_t sample = 0;  // pods of each workload; zero for all
  std::optional<Duration> watch;
  SharedPodList* shared_pods = nullptr;  // gets the pods, if they are audited

  void narrow_to(const Scope& scope) {
    namespace_name = scope.namespace_name;
    all_namespaces = scope.all_namespaces;
    selector = scope.selector;
    shared_pods = scope.shared_pods;
  }
};

Result<AreaOutcome> audit(const AuditOptions& options, const RunContext& context, Report& report);

}  // namespace inforce::admission
