#include "limits/kubelet_config.h"

namespace inforce::limits {

Result<KubeletConfig> read_kubelet_config(const Field& root) {
  const bool is_configz = root["kubeletconfig"].is_set();
  if (!is_configz && TRY(root["kind"].text()) != "KubeletConfiguration") {
    return root.error("expected a KubeletConfiguration, or a kubelet's /configz");
  }
  const Field settings = is_configz ? root["kubeletconfig"] : root;
  KubeletConfig config;
  config.enforces_cpu_limits = TRY(settings["cpuCFSQuota"].boolean(true));
  config.cpu_manager_policy = TRY(settings["cpuManagerPolicy"].text());
  config.swap_behavior = TRY(settings["memorySwap"]["swapBehavior"].text());
  return config;
}

}  // namespace inforce::limits
