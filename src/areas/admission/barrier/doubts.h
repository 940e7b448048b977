// Why what was seen of some rules is no promise, though every probe has passed. No I/O.
#pragma once

#include <string>
#include <vector>

#include "areas/admission/barrier/barrier.h"
#include "areas/admission/barrier/prover.h"

namespace inforce::admission {

struct Doubts {
  std::vector<std::string> decisive;  // each makes the guarantee `sampled`
  // Where the files hold one webhook configuration or binding and there is one witness, the guarantee is about that
  // rule. Doubts about the built-in ones beside it are only shown.
  std::vector<std::string> others;
};

Doubts doubts_about(const Prover& prover, const std::vector<RuleOutcome>& outcomes, const BarrierOptions& options);

}  // namespace inforce::admission
