// The flags of a command on one Rollout.
#pragma once

#include <string>

#include "check/cli/cluster_flags.h"
#include "check/cli/output.h"

namespace inforce::cli {

struct NamedRollout {
  Client* client;
  std::string namespace_name;
  std::string name;
  Format format;
  std::string kubectl_flags;
};

class RolloutFlags {
 public:
  void declare(Flags& flags);
  Result<NamedRollout> resolve();

 private:
  std::string name_;
  std::string namespace_name_;
  std::string format_ = "table";
  ClusterFlags cluster_;
};

}  // namespace inforce::cli
