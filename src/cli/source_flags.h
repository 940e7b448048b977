// The flags that say which pods to judge, and where the evidence is.
#pragma once

#include <string>

#include "cli/command_line.h"
#include "limits/sources.h"

namespace inforce::cli {

class SourceFlags {
 public:
  void declare_pod_argument(Flags& flags);
  // For a command on one live pod.
  void declare_one_pod(Flags& flags);
  void declare(Flags& flags);
  // Only -n, -A and -l.
  void declare_scope(Flags& flags, std::string_view objects);
  // For a command on cluster-scoped objects, where kubectl too takes -n and -A and does nothing with them.
  void declare_idle_namespace(Flags& flags);
  [[nodiscard]] Result<limits::Sources> resolve() const;

 private:
  limits::Sources sources_;
  std::string selector_;
  std::string settle_;
};

}  // namespace inforce::cli
