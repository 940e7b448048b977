// Waits until no later write can escape a rule.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "areas/admission/barrier/outcome.h"
#include "kube/api/manifests.h"
#include "kube/client/client.h"

namespace inforce::admission {

struct BarrierOptions {
  std::optional<RuleName> rule;    // else the one that `declared` holds
  std::vector<Manifest> declared;  // must be stored before anything is proved
  bool applies = false;            // stores them itself
  Manifest witness;
  std::string namespace_flag;
  std::string own_change;  // the field that a mutating rule changes, if the user says
  std::vector<Endpoint> endpoints;
  std::size_t servers = 0;  // zero: not stated
  Duration timeout{};
  std::function<void(const std::string&)> tell;  // progress, a line at a time
};

// If the loop is interrupted, it removes its sentinels and returns as if the time had run out.
Result<Outcome> run_barrier(Client& client, const BarrierOptions& options);

}  // namespace inforce::admission
