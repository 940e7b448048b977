// What an object's own metadata says against deleting it. No I/O.
#pragma once

#include <string>

#include "api/mask.h"
#include "gc/kinds.h"

namespace inforce::gc {

inline constexpr std::string_view kKeepAnnotation = "inforce.dev/keep";

bool is_marked_to_keep(const Node& metadata);

// Why it must stay, such as "is marked inforce.dev/keep", or "".
std::string hold_of(const Node& object);

// With what these read, the object's identity and its owners.
Mask mask_for_marks();

}  // namespace inforce::gc
