// All that comes before the proof: checks the input against the cluster, and stores the files if that is asked for.
#pragma once

#include "areas/admission/barrier/barrier.h"
#include "areas/admission/barrier/prover.h"

namespace inforce::admission {

struct Preparation {
  RuleApi api;
  Selection selection;
  Trials trials;
  std::string parameters_namespace;  // for read_release
  Release release;                   // as it was stored at the end
};

Result<Preparation> prepare(Client& client, const BarrierOptions& options);

}  // namespace inforce::admission
