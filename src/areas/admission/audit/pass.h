// One pass of the audit: the dry runs that create one resource, and what they come to.
#pragma once

#include <set>
#include <string>

#include "areas/admission/audit/deniers.h"
#include "areas/admission/audit/fail_open.h"
#include "areas/admission/audit/replay.h"
#include "check/run_context.h"

namespace inforce::admission {

class Pass {
 public:
  // `namespace_name` is empty for all.
  Pass(Client& client, const RuleApi& api, ApiResource created, std::string namespace_name, const std::string& user,
       const RunContext& context, Report& report);

  // Each returns how many it has judged. `sample` is as in AuditOptions.
  std::size_t try_objects(ReplayOptions options, std::size_t sample);
  std::size_t try_next_pods(const ReplayOptions& options);
  // Only now do the objects that passed count as in force. Returns whether there was anything to audit.
  bool close();

 private:
  void take_object(const Replayed& result);
  void take_next_pod(const Replayed& result);
  void fail_on(const std::string& objects, const ApiError& error);
  Denier denier_of(const Replayed& result);
  void add(Finding finding, bool is_new);

  Client& client_;
  ApiResource created_;
  std::string namespace_name_;
  const std::string& user_;
  const RunContext& context_;
  Report& report_;
  Report passed_;
  Deniers deniers_;
  FailOpenGuard guard_;
  std::set<std::string> namespaces_;  // that had an object
  bool has_failed_ = false;
};

}  // namespace inforce::admission
