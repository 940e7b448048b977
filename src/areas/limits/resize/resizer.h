// `limits resize`: patches a pod, and follows the change into the kernel.
#pragma once

#include "areas/limits/evidence/sources.h"
#include "areas/limits/resize/resize_request.h"
#include "check/finding.h"

namespace inforce::limits {

struct ResizeOptions {
  Sources sources;  // names the pod
  std::string container;
  std::vector<ResourceChange> changes;
  Duration timeout{};
  bool allows_restart = false;
  bool ignores_usage = false;
};

struct Resized {
  enum class Outcome {
    kInForce,
    kRefused,
    kWouldRestart,
    kNearUsage,
    kDeferred,
    kInfeasible,
    kKernelDisagrees,
    kTimedOut,
    kSuperseded,
    kUnknown
  };
  static constexpr std::array<std::string_view, 10> kOutcomeNames{
      "in-force",   "refused",          "would-restart", "near-usage", "deferred",
      "infeasible", "kernel-disagrees", "timed-out",     "superseded", "unknown"};

  Outcome outcome = Outcome::kUnknown;
  std::string reason;
  std::string next;
  std::vector<Finding> findings;  // what the kernel held at the last look
  ObjectRef object;
  std::vector<std::pair<std::string_view, Duration>> stages;  // those reached, and when
  bool has_restarted = false;
};

Result<Resized> resize(const ResizeOptions& options, const RunContext& context);

}  // namespace inforce::limits
