// Finds the stored objects that would be denied today.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "api/selector.h"
#include "client/pods.h"
#include "report/report.h"
#include "report/surroundings.h"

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
  std::optional<Duration> watch;
  SharedPodList* shared_pods = nullptr;  // gets the pods, if they are audited
};

Result<AreaOutcome> audit(const AuditOptions& options, const Surroundings& surroundings, Report& report);

}  // namespace inforce::admission
