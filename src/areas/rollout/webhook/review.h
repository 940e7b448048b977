// Answers the API server's AdmissionReviews. No I/O and no state, so every replica can.
#pragma once

#include <string>

#include "base/result.h"
#include "kube/api/mask.h"

namespace inforce::rollout {

struct Review {
  std::string reply;
  bool is_allowed = true;
};

// For a ConversionReview too.
Mask review_mask();

// `text` is what review_mask has kept. Fails if it is no AdmissionReview.
Result<Review> review(std::string text, const std::string& controllers_user);

}  // namespace inforce::rollout
