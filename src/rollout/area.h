// The rollout area as `inforce check` sees it.
#pragma once

#include <string>

#include "api/selector.h"
#include "report/report.h"
#include "report/surroundings.h"

namespace inforce::rollout {

struct CheckOptions {
  std::string namespace_name;  // empty: the context's
  bool all_namespaces = false;
  Selector selector;
};

Status check(const CheckOptions& options, const Surroundings& surroundings, Report& report);

}  // namespace inforce::rollout
