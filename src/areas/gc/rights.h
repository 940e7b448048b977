// The rights that the commands of the gc area need.
#pragma once

#include "check/rights.h"

namespace inforce::gc {

Status plan_rights(const RightsQuery& query, Rights& rights);
Status run_rights(const RightsQuery& query, Rights& rights);
Status distribution_rights(const RightsQuery& query, Rights& rights);
Status controller_rights(const RightsQuery& query, Rights& rights);
// To compare a policy with what a cluster runs. A host takes none.
Status status_rights(const RightsQuery& query, Rights& rights);
// None. A policy that is given must still be sound.
Status host_rights(const RightsQuery& query, Rights& rights);

}  // namespace inforce::gc
