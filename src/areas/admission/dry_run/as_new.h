// Turns a stored object back into what its author sent, as far as that can be told. No I/O.
#pragma once

#include "base/document/document.h"

namespace inforce::admission {

// Those that every kind has, such as the UID and the status.
void drop_server_set_fields(Value& object);

// Also those that only this kind has, such as the node that a pod was scheduled to. Needs the object's `kind`.
void make_as_new(Value& object);

// Whether the server has made up its name, so that no rule can have gone by it.
bool has_generated_name(const Value& object);
// So that its dry run does not end in "already exists", which hides what was changed. `word` is random.
void give_another_name(Value& object, std::string_view word);

}  // namespace inforce::admission
