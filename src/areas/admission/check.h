// The admission area as `inforce check` sees it.
#pragma once

#include "areas/admission/audit/audit.h"

namespace inforce::admission {

struct CheckOptions {
  bool lints = true;
  AuditOptions audit;  // runs if it names a resource
};

Status check(const CheckOptions& options, const RunContext& context, Report& report);

}  // namespace inforce::admission
