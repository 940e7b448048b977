// A rule that fails open lets a dry run pass without judging it, and the reply doesn't say so. This looks for the signs
// of that around an audit.
#pragma once

#include "areas/admission/rules/counters.h"
#include "areas/admission/rules/rule_api.h"
#include "check/report.h"

namespace inforce::admission {

class FailOpenGuard {
 public:
  // Make it before the first dry run.
  FailOpenGuard(Client& client, const RuleApi& api) : client_(client), api_(api), before_(read_counters(client)) {}

  // Reports each rule on that resource that has failed open since, or may have, and returns whether there is none.
  // `namespace_name` is empty for all, and `audited` are the namespaces that had an object.
  [[nodiscard]] bool close(const ApiResource& resource, const std::string& namespace_name,
                           const std::set<std::string>& audited, Report& report) const;

 private:
  Client& client_;
  const RuleApi& api_;
  ApiResult<Counters> before_;
};

}  // namespace inforce::admission
