// kubectl's flags for reaching a cluster, and the connection that they lead to.
#pragma once

#include <memory>
#include <string>

#include "cli/command_line.h"
#include "client/client.h"
#include "client/kubeconfig.h"
#include "report/surroundings.h"

namespace inforce::cli {

class ClusterFlags {
 public:
  void declare(Flags& flags);

  // Reads no kubeconfig until `connect` is called, so that offline commands need none.
  Result<Surroundings> surroundings();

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
