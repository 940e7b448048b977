// What an object's own metadata says against deleting it. No I/O.
#pragma once

#include <string>

#include "areas/gc/policy/kinds.h"
#include "kube/api/mask.h"

namespace inforce::gc {

inline constexpr std::string_view kKeepAnnotation = "inforce.dev/keep";

bool is_marked_to_keep(const Value& metadata);

// Why it must stay, such as "is marked inforce.dev/keep", or "".
std::string hold_of(const Value& object);

// With what these read, the object's identity and its owners.
Mask mask_for_marks();

}  // namespace inforce::gc
