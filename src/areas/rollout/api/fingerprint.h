// Tells pod templates apart as the built-in controller does: by meaning, and without the pod-template-hash label.
#pragma once

#include <string>

#include "base/document/document.h"

namespace inforce::rollout {

inline constexpr std::string_view kHashLabel = "pod-template-hash";

// Fit for a name and for a label. It is stored, so it must never change between releases.
std::string fingerprint_of(const Value& pod_template);

// Of any text, in the same form.
std::string digest_of(std::string_view spelt);

}  // namespace inforce::rollout
