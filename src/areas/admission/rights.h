// The rights that the commands of the admission area need.
#pragma once

#include "check/rights.h"

namespace inforce::admission {

Status lint_rights(const RightsQuery& query, Rights& rights);
Status check_rights(const RightsQuery& query, Rights& rights);
Status audit_rights(const RightsQuery& query, Rights& rights);
Status wait_rights(const RightsQuery& query, Rights& rights);
Status apply_rights(const RightsQuery& query, Rights& rights);

}  // namespace inforce::admission
