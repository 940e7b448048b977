// The agent's pass over its node: judges every pod, tells of drift that has outlasted its grace, and may repair it.
#pragma once

#include <set>

#include "areas/limits/agent/drift_tracker.h"
#include "areas/limits/repair/repairer.h"
#include "check/ignore.h"

namespace inforce::limits {

struct ReconcilerOptions {
  std::string node;
  HostPaths paths;
  KubeletFiles kubelet_files;  // with none, the kubelet is asked, if its settings matter
  IgnoreList ignores;
  Duration grace{};
  bool repairs = false;
  Log log;
};

struct PassSummary {
  // By check and verdict. Whatever is still in its grace period is pending.
  std::map<std::pair<std::string_view, Verdict>, std::size_t> findings;
  std::size_t pods = 0;
  std::size_t ignored = 0;
  std::size_t contested = 0;
  std::string first_unknown;  // of those that have outlasted the grace period, in words
  std::vector<Attempt::State> attempts;
  std::optional<Duration> again;  // when time alone changes something
};

class NodeReconciler {
 public:
  NodeReconciler(Client& client, const ReconcilerOptions& options)
      : client_(client), options_(options), repairer_(client, options.paths, options.log), tracker_(options.grace) {}

  // `pods` must be all of the node's. Fails if the tree can't be read. Not for use inside a callback.
  Result<PassSummary> pass(std::vector<Pod> pods);
  void restart_grace() { tracker_.restart_grace(std::chrono::steady_clock::now()); }

 private:
  class Pass;

  Client& client_;
  const ReconcilerOptions& options_;
  Repairer repairer_;
  DriftTracker tracker_;
  std::map<std::string, std::set<std::string>> drifting_;  // by pod UID, the keys whose end has not been told yet
  std::optional<KubeletConfig> kubelet_;
  std::optional<DriftTracker::Instant> kubelet_read_at_;
};

}  // namespace inforce::limits
