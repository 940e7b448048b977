// The rights that the commands of the rollout area need.
#pragma once

#include "check/rights.h"

namespace inforce::rollout {

Status check_rights(const RightsQuery& query, Rights& rights);
Status status_rights(const RightsQuery& query, Rights& rights);
Status wait_rights(const RightsQuery& query, Rights& rights);
Status restore_rights(const RightsQuery& query, Rights& rights);
Status decision_rights(const RightsQuery& query, Rights& rights);
Status pause_rights(const RightsQuery& query, Rights& rights);
Status takeover_rights(const RightsQuery& query, Rights& rights);
Status uninstall_rights(const RightsQuery& query, Rights& rights);
Status controller_rights(const RightsQuery& query, Rights& rights);

}  // namespace inforce::rollout
