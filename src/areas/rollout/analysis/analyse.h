// Judges a step's canaries by what Prometheus has answered, and says what to ask next. No I/O.
#pragma once

#include "areas/rollout/analysis/sampling.h"
#include "areas/rollout/analysis/spec.h"
#include "areas/rollout/plan/steps.h"

namespace inforce::rollout {

struct AnalysisInputs {
  std::optional<Result<AnalysisSpec>> spec;  // none while it is being looked up; an error also if it may not be used
  std::optional<Samples> samples;            // the latest
};

// Brings the status' analysis up to date. All evidence is in there, so a restart loses none.
std::optional<Sampling> analyse(const Rollout& rollout, const Roles& roles, const AnalysisInputs& inputs, Advance& next,
                                Time now);

}  // namespace inforce::rollout
