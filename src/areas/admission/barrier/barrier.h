// Waits until no later write can escape any rule of a release.
#pragma once

#include <string>
#include <vector>

#include "areas/admission/barrier/outcome.h"
#include "areas/admission/barrier/release/selection.h"
#include "kube/client/client.h"

namespace inforce::admission {

struct BarrierOptions {
  Selection selection;   // as the user gave it
  bool applies = false;  // stores the files' objects itself
  std::vector<Manifest> witnesses;
  std::string namespace_flag;
  std::string own_change;  // the field that a mutating rule changes, if the user says
  std::vector<Endpoint> endpoints;
  std::size_t servers = 0;  // zero: not stated
  Duration timeout{};
  Tell tell;
};

// If the loop is interrupted, it removes its sentinels and returns as if the time had run out.
Result<Outcome> run_barrier(Client& client, const BarrierOptions& options);

}  // namespace inforce::admission
