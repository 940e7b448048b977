#include "areas/gc/policy/canonical.h"

#include <fmt/format.h>
#include <openssl/sha.h>

#include <array>

#include "base/os/file.h"

namespace inforce::gc {
namespace {

Json canonical(const Finish& finish) {
  Json json{{finish.condition.empty() ? "field" : "condition", finish.condition + finish.field},
            {"succeeded", finish.succeeded},
            {"failed", finish.failed}};
  if (!finish.at.empty()) json["at"] = finish.at;
  return json;
}

}  // namespace

Json in_hours(std::chrono::seconds age) {
  return age.count() % 3600 == 0 ? Json(age.count() / 3600) : Json(static_cast<double>(age.count()) / 3600);
}

Json canonical(const RetentionRule& rule) {
  Json json{{"name", rule.name}, {"owner", rule.owner}, {"resource", rule.resource}};
  if (!rule.namespace_selector.is_empty()) json["namespaceSelector"] = rule.namespace_selector.text();
  if (rule.namespaces.size() == 1) json["namespace"] = rule.namespaces[0];
  if (rule.namespaces.size() > 1) json["namespaces"] = rule.namespaces;
  if (!rule.selector.is_empty()) json["selector"] = rule.selector.text();
  if (rule.finish) json["finished"] = canonical(*rule.finish);
  json["minAgeHours"] = in_hours(rule.min_age);
  if (rule.failed_min_age) json["failedMinAgeHours"] = in_hours(*rule.failed_min_age);
  json["groupBy"] = rule.group_by;
  json["keepPerGroup"] = rule.keep_per_group;
  if (rule.max_per_group) json["maxPerGroup"] = *rule.max_per_group;
  json["batchLimit"] = rule.batch_limit;
  json["requireAnnotations"] = rule.required_annotations;
  json["includeControlled"] = rule.takes_controlled;
  return json;
}

Json canonical(const Policy& policy) {
  Json json{{"version", 1},
            {"configId", policy.config_id},
            {"schedule", policy.schedule},
            {"previewLimit", policy.preview_limit},
            {"deletesPerSecond", policy.deletes_per_second}};
  if (!policy.cluster_uid.empty()) json["cluster"] = {{"uid", policy.cluster_uid}};
  json["retention"] = Json::array();
  for (const RetentionRule& rule : policy.rules) json["retention"].push_back(canonical(rule));
  if (!policy.memory) return json;
  Json reclaim = Json::array();
  for (const auto& [cgroup, most] : policy.memory->reclaim) reclaim.push_back({{"cgroup", cgroup}, {"max", most}});
  json["memory"] = {{"targetAvailable", policy.memory->target_available},
                    {"coolDownMinutes", policy.memory->cool_down.count()},
                    {"reclaim", reclaim}};
  return json;
}

Fingerprint fingerprint_of(std::string_view content) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(content.data()), content.size(), digest.data());
  return {content.size(), fmt::format("{:02x}", fmt::join(digest, ""))};
}

Result<std::string> read_runner(const std::string& path) { return read_small_file(path, 512); }

}  // namespace inforce::gc
