// Which of a cluster's resources a policy means by a name. No I/O.
#pragma once

#include "areas/gc/policy/policy.h"
#include "kube/client/discovery.h"

namespace inforce::gc {

std::string full_name_of(const ApiResource& resource);

// Fails unless the name leads to one resource, whose objects lie in namespaces and can be deleted.
Result<ApiResource> deletable_resource(const Discovery& discovery, const std::string& given);
// Fails too if nothing tells when its objects have finished.
Result<ApiResource> resource_of(const Discovery& discovery, const RetentionRule& rule);

}  // namespace inforce::gc
