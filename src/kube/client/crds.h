// Installs the CustomResourceDefinitions that are ours. Each says in an annotation how new it is.
#pragma once

#include "base/document/document.h"
#include "kube/api/resource.h"
#include "kube/client/client.h"

namespace inforce {

inline constexpr std::string_view kCrdVersion = "inforce.dev/crd-version";

// Keeps the stored one's metadata.
Value with_definition(Value stored, const Value& ours);
// Writes only if ours is newer. `stored` is null if there is none.
Status bring_crd_up_to(Client& client, const Value& stored, const Value& ours);
Status wait_until_served(Client& client, const Resource& resource);
// Creates it, or brings an older one up to date, and waits until it is served.
Status install_crd(Client& client, const Resource& resource, const Value& ours);

}  // namespace inforce
