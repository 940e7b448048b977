// Tests that may be looked at after every interval, for as long as one likes, without growing more likely to err.
// Each keeps a wealth that is not expected to grow while its doubt is true. By Ville's inequality, that then ever
// reaches 1/risk with a chance of `risk` at most. No I/O.
#pragma once

#include "areas/rollout/analysis/spec.h"
#include "areas/rollout/api/step_status.h"

namespace inforce::rollout {

// That a release whose canaries are as good as its stable pods fails, over all its steps and metrics.
inline constexpr double kRiskOfFailing = 0.005;
// That a step passes although its canaries are `worse_by` times as bad, for each of the two ways to pass.
inline constexpr double kRiskOfPassing = 0.02;
// No verdict rests on fewer intervals.
inline constexpr Count kFewestLooks = 3;

// Adds one interval's requests.
void weigh(Comparison& comparison, const BothSides& interval, const Compare& compare);
// `tests` share the risk of failing.
Outlook verdict_of(const Comparison& comparison, Count tests);
// None if the rates so far lead to no verdict.
std::optional<Count> requests_needed(const Comparison& comparison, const Compare& compare, Count tests);

// Whether the canaries' part of the requests is `weight` percent, and not at half or twice those odds.
Outlook verdict_on_split(const SplitStatus& counts, Count weight);

}  // namespace inforce::rollout
