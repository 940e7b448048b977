// Turns a stored object back into what its author sent, as far as that can be told. No I/O.
#pragma once

#include "base/document/document.h"

namespace inforce::admission {

// Those that every kind has, such as the UID and the status.
void drop_server_set_fields(Value& object);

// Also those that only this kind has, such as the node that a pod was scheduled to. Needs the object's `kind`.
void make_as_new(Value& object);

}  // namespace inforce::admission
