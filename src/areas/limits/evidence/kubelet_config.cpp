#include "areas/limits/evidence/kubelet_config.h"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "base/text.h"

namespace inforce::limits {
namespace {

namespace fs = std::filesystem;

Result<double> read_factor(const Field& field) {
  const std::string& text = field.node()->text;
  double factor = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), factor);
  if (end == text.data() + text.size() && factor > 0 && factor <= 1) return factor;
  return field.error(fmt::format("expected a number above 0 and up to 1, found {}", quote(text)));
}

bool is_null(const Field& field) { return field.node() != nullptr && !field.is_set(); }

// A drop-in is a merge patch, in which null takes a setting back.
void take_back_nulls(const Field& settings, KubeletConfig& config) {
  if (is_null(settings["cpuCFSQuota"])) config.cpu_cfs_quota.reset();
  if (is_null(settings["cpuManagerPolicy"])) config.cpu_manager_policy.reset();
  if (is_null(settings["memorySwap"]) || is_null(settings["memorySwap"]["swapBehavior"])) config.swap_behavior.reset();
  if (is_null(settings["featureGates"]) || is_null(settings["featureGates"]["MemoryQoS"])) config.memory_qos.reset();
  if (is_null(settings["memoryThrottlingFactor"])) config.memory_throttling_factor.reset();
}

// Keeps what `root` doesn't set.
Status take_settings(const Field& root, KubeletConfig& config) {
  const bool is_configz = root["kubeletconfig"].is_set();
  if (!is_configz && TRY(root["kind"].text()) != "KubeletConfiguration")
    return root.error("expected a KubeletConfiguration, or a kubelet's /configz");
  const Field settings = is_configz ? root["kubeletconfig"] : root;
  take_back_nulls(settings, config);
  if (settings["cpuCFSQuota"].is_set()) config.cpu_cfs_quota = TRY(settings["cpuCFSQuota"].boolean());
  if (std::string policy = TRY(settings["cpuManagerPolicy"].text()); !policy.empty())
    config.cpu_manager_policy = std::move(policy);
  const Field swap = settings["memorySwap"]["swapBehavior"];
  if (std::string behavior = TRY(swap.text()); swap.is_set()) config.swap_behavior = std::move(behavior);
  const Field gate = settings["featureGates"]["MemoryQoS"];
  if (const bool is_on = TRY(gate.boolean()); gate.is_set()) config.memory_qos = is_on;
  if (const Field factor = settings["memoryThrottlingFactor"]; factor.is_set())
    config.memory_throttling_factor = TRY(read_factor(factor));
  if (is_configz) config = config.with_defaults();
  return {};
}

Status take_file(const std::string& path, KubeletConfig& config) {
  auto input = TRY(TextReader::open(path));
  const Value document = TRY(read_document(input));
  return take_settings(Field(input.name(), document), config);
}

// As the kubelet does: the files that end in .conf, at any depth, in the order of their names.
Status take_drop_ins(const std::string& folder, KubeletConfig& config) {
  std::vector<fs::path> files;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    if (entry->path().extension() == ".conf" && !entry->is_directory(error)) files.push_back(entry->path());
  }
  if (error) return fail("{}: {}", folder, lowercase(error.message()));
  std::ranges::sort(files);
  for (const fs::path& file : files) TRY(take_file(file, config));
  return {};
}

}  // namespace

KubeletConfig KubeletConfig::with_defaults() const {
  return {cpu_cfs_quota.value_or(true), cpu_manager_policy.value_or("none"),
          swap_behavior.value_or(""),   memory_qos,
          memory_throttling_factor,     assumes_defaults};
}

nlohmann::ordered_json json_of(const KubeletConfig& config) {
  nlohmann::ordered_json json{{"kind", "KubeletConfiguration"}};
  if (config.cpu_cfs_quota) json["cpuCFSQuota"] = *config.cpu_cfs_quota;
  if (config.cpu_manager_policy) json["cpuManagerPolicy"] = *config.cpu_manager_policy;
  if (config.swap_behavior) json["memorySwap"]["swapBehavior"] = *config.swap_behavior;
  if (config.memory_qos) json["featureGates"]["MemoryQoS"] = *config.memory_qos;
  if (config.memory_throttling_factor) json["memoryThrottlingFactor"] = *config.memory_throttling_factor;
  if (config.assumes_defaults) json["assumesDefaults"] = true;
  return json;
}

Result<KubeletConfig> read_kubelet_config(const Field& root) {
  KubeletConfig config{.assumes_defaults = TRY(root["assumesDefaults"].boolean())};
  TRY(take_settings(root, config));
  return config;
}

Result<std::optional<KubeletConfig>> load_kubelet_config(const KubeletFiles& files) {
  if (files.is_empty()) return std::optional<KubeletConfig>();
  std::error_code unread;  // whoever opens it says why
  if (fs::is_directory(files.config, unread))
    return fail(
        "{}: is a folder; give the kubelet's file with --kubelet-config, and its drop-ins with --kubelet-config-dir",
        files.config);
  KubeletConfig config{.assumes_defaults = !files.config.empty() && !files.drop_ins.empty()};
  if (!files.config.empty()) TRY(take_file(files.config, config));
  if (!files.drop_ins.empty()) TRY(take_drop_ins(files.drop_ins, config));
  return std::optional(config);
}

}  // namespace inforce::limits
