// The systemd service and timer. No I/O.
#pragma once

#include <string>
#include <vector>

#include "base/result.h"

namespace inforce::gc {

// How the service reaches its cluster.
struct Access {
  std::string kubeconfig;
  std::string context;
  std::string cluster_uid;

  [[nodiscard]] std::vector<std::string> flags() const;
};

// The service's properties, apart from its command.
const std::vector<std::string>& hardening();

// Fails for a path or a name with a control character.
Result<std::string> service_unit(const Access& access);
std::string timer_unit(const std::string& schedule);

}  // namespace inforce::gc
