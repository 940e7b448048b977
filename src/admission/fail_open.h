// A webhook that fails open lets a dry run pass without judging it, and the reply doesn't say so. This looks for the
// signs of that around an audit.
#pragma once

#include <map>
#include <string>

#include "admission/rule_api.h"
#include "client/discovery.h"
#include "report/report.h"

namespace inforce::admission {

class FailOpenGuard {
 public:
  // Make it before the first dry run.
  FailOpenGuard(Client& client, const RuleApi& api);

  // Reports each webhook on that resource that has failed open since, or may have. `namespace_name` is empty for all.
  void close(const ApiResource& resource, const std::string& namespace_name, Report& report) const;

 private:
  Client& client_;
  const RuleApi& api_;
  ApiResult<std::map<std::string, double>> counts_before_;
};

}  // namespace inforce::admission
