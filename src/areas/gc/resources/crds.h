// The CustomResourceDefinitions of the two retention resources.
#pragma once

#include "areas/gc/json.h"
#include "kube/api/resource.h"

namespace inforce::gc {

Json crd_of(const Resource& resource);

}  // namespace inforce::gc
