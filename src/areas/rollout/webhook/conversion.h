// Answers the API server's ConversionReviews between v1alpha1 and v1beta1, which is what it stores. No I/O.
#pragma once

#include <string>

#include "base/document/document.h"
#include "kube/api/mask.h"

namespace inforce::rollout {

// For one Rollout. The server itself keeps the rest of the metadata.
Mask conversion_mask();

// Any object converts, since server-side apply sends parts of them. A field that it doesn't know stays where it is.
Value converted(Value rollout, std::string_view api_version);

// `text` is what review_mask has kept. Fails if it is no ConversionReview.
Result<std::string> convert(std::string text);

}  // namespace inforce::rollout
