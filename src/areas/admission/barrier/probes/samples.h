// Objects of our own making, for the dry runs that need no witness.
#pragma once

#include <string>

#include "areas/admission/barrier/witness/witness.h"

namespace inforce::admission {

// As whole as we know how to make one of its kind: of most kinds, little more than a name.
Witness sample_of(const ApiResource& resource, const std::string& namespace_name);
bool is_whole_sample(const ApiResource& resource);

// It breaks every Pod Security level but privileged, in several ways.
Witness unsafe_pod(const std::string& namespace_name);

// Fails if the user may not create its kind there. No rule is asked.
Status check_right_to_create(Client& client, const Witness& object);

}  // namespace inforce::admission
