// What a person can tell a release.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "areas/rollout/api/int_or_percent.h"
#include "areas/rollout/commands/flags.h"

namespace inforce::rollout {

enum class Order { kApprove, kPromote, kPause, kResume, kAbort, kRetry, kUndo, kDismiss };

struct OrderOptions {
  bool is_forced = false;
  std::optional<Count> to_revision;
};

// One template of a workload, as people know it.
struct Version {
  Count revision = 0;
  std::vector<std::string> images;

  [[nodiscard]] std::string text() const;
};

struct Outcome {
  std::string text;
  std::optional<Version> version;  // that every pod will get
  std::string warning;
};

// An order never lands on another step or release than the one it saw.
Result<Outcome> steer(const cli::NamedRollout& named, Order order, const OrderOptions& options);

}  // namespace inforce::rollout
