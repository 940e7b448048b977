// The rights that the commands of the limits area need.
#pragma once

#include "check/rights.h"

namespace inforce::limits {

Status check_rights(const RightsQuery& query, Rights& rights);
Status repair_rights(const RightsQuery& query, Rights& rights);
Status resize_rights(const RightsQuery& query, Rights& rights);
Status agent_rights(const RightsQuery& query, Rights& rights);

}  // namespace inforce::limits
