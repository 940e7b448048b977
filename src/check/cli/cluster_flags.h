// kubectl's flags for reaching a cluster, and the connection that they lead to.
#pragma once

#include <memory>
#include <string>

#include "check/cli/command_line.h"
#include "check/run_context.h"
#include "kube/client/client.h"
#include "kube/config/kubeconfig.h"

namespace inforce::cli {

class ClusterFlags {
 public:
  void declare(Flags& flags);

  // Reads no kubeconfig until `connect` is called, so that offline commands need none.
  Result<RunContext> run_context();

  KubeconfigFlags& kubeconfig() { return kubeconfig_; }
  // Those that were given, for another inforce.
  [[nodiscard]] std::vector<std::string> to_arguments() const;

 private:
  KubeconfigFlags kubeconfig_;
  std::string request_timeout_ = "0";
  Progress progress_;
  EventLoop loop_;
  std::unique_ptr<Client> client_;
};

}  // namespace inforce::cli
