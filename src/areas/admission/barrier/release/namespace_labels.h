// The labels that a stored namespace has and its file lacks. Many write such labels, and most don't matter. No I/O.
#pragma once

#include <string>
#include <vector>

#include "kube/api/manifests.h"

namespace inforce::admission {

struct ExtraLabels {
  std::string left_over;               // in words, the first that an older file has put there; else ""
  std::vector<std::string> additions;  // the others
};

// Only those that a rule in `manifests` selects by, or that pin a Pod Security version.
ExtraLabels extra_labels(const std::vector<Manifest>& manifests, const Manifest& declared, const Value& stored);

}  // namespace inforce::admission
