// Answers the API server's AdmissionReviews. No I/O and no state, so every replica can.
#pragma once

#include <string>

#include "base/result.h"

namespace inforce::rollout {

struct Review {
  std::string reply;
  bool is_allowed = true;
};

// Fails if the text is no AdmissionReview.
Result<Review> review(std::string text);

}  // namespace inforce::rollout
