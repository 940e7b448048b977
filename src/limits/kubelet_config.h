// The kubelet's settings that change what it writes to cgroups.
#pragma once

#include <string>

#include "base/field.h"

namespace inforce::limits {

struct KubeletConfig {
  bool enforces_cpu_limits = true;
  std::string cpu_manager_policy;
  std::string swap_behavior;
};

// From a reply of /configz, or from a KubeletConfiguration.
Result<KubeletConfig> read_kubelet_config(const Field& root);

// None for an empty path.
Result<std::optional<KubeletConfig>> load_kubelet_config(const std::string& path);

}  // namespace inforce::limits
