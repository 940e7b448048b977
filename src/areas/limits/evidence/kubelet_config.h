// The kubelet's settings that change what it writes to cgroups.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>

#include "base/document/field.h"

namespace inforce::limits {

// What is not set is not known: a drop-in or a flag may set what a file leaves out.
struct KubeletConfig {
  std::optional<bool> cpu_cfs_quota;
  std::optional<std::string> cpu_manager_policy;
  std::optional<std::string> swap_behavior;
  std::optional<bool> memory_qos;
  std::optional<double> memory_throttling_factor;
  // The drop-ins were read too, so only a flag could differ from a default. That does for a verdict, not for a write.
  bool assumes_defaults = false;

  // MemoryQoS stays open: its default depends on the release, and /configz lists only the gates that were set.
  [[nodiscard]] KubeletConfig with_defaults() const;
};

// As a KubeletConfiguration.
nlohmann::ordered_json json_of(const KubeletConfig& config);
// From a reply of /configz, which leaves nothing open, or from a KubeletConfiguration.
Result<KubeletConfig> read_kubelet_config(const Field& root);

struct KubeletFiles {
  std::string config;    // as the kubelet's --config, or a saved /configz
  std::string drop_ins;  // as its --config-dir

  [[nodiscard]] bool is_empty() const { return config.empty() && drop_ins.empty(); }
};

// None if no file is named.
Result<std::optional<KubeletConfig>> load_kubelet_config(const KubeletFiles& files);

}  // namespace inforce::limits
