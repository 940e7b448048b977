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

Result<std::optional<KubeletConfig>> load_kubelet_config(const std::string& path) {
  if (path.empty()) return std::optional<KubeletConfig>();
  auto input = TRY(TextReader::open(path));
  const Node document = TRY(read_document(input));
  return std::optional(TRY(read_kubelet_config(Field(input.name(), document))));
}

}  // namespace inforce::limits
