// What an agent serves to checks that run elsewhere.
#pragma once

#include <chrono>

#include "areas/limits/agent/node_reconciler.h"
#include "kube/runtime/server/http_server.h"

namespace inforce::limits {

// For one thread. Each reply is from a read that began after its request.
class EvidencePages {
 public:
  explicit EvidencePages(const ReconcilerOptions& options) : options_(options) {}

  ServerReply respond(const ServerRequest& request);

 private:
  bool is_within_the_rate();

  const ReconcilerOptions& options_;
  std::chrono::steady_clock::time_point rested_at_;  // from then on, a whole burst is allowed again
};

}  // namespace inforce::limits
