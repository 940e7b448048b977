// Where in a cluster an object from a file belongs.
#pragma once

#include <string>

#include "kube/api/manifests.h"
#include "kube/client/discovery.h"

namespace inforce {

struct Placement {
  ApiResource resource;
  std::string namespace_name;  // empty if its kind has none
  Collection collection;
};

// The namespace is the object's own, else `namespace_flag`, else the context's. Errors name the file and the line.
Result<Placement> place(Client& client, const Manifest& manifest, const std::string& namespace_flag);

}  // namespace inforce
