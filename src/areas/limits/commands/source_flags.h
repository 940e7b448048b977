// The flags that say which pods to judge, and where the evidence is.
#pragma once

#include <string>

#include "areas/limits/evidence/sources.h"
#include "check/cli/scope_flags.h"

namespace inforce::cli {

class SourceFlags {
 public:
  void declare_pod_argument(Flags& flags);
  // For a command on one live pod.
  void declare_one_pod(Flags& flags);
  void declare(Flags& flags);
  // For a command that has -n, -A and -l of its own.
  void declare_after_scope(Flags& flags);
  [[nodiscard]] Result<limits::Sources> resolve() const;

 private:
  void declare_route(Flags& flags);

  limits::Sources sources_;
  ScopeFlags scope_;
  std::string route_;
  std::string settle_;
};

}  // namespace inforce::cli
