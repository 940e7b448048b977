#include "areas/gc/policy/policy.h"

#include <unistd.h>

#include <algorithm>
#include <set>

#include "areas/gc/policy/fields.h"
#include "base/text.h"

namespace inforce::gc {
namespace {

constexpr std::size_t kMostMebibytes = 1;

Result<Bytes> read_bytes(const Field& field) {
  if (!field.is_set()) return field.error("must be given");
  const Bytes bytes = TRY(in_context(field.where(), Quantity::parse(field.node()->text))).units();
  if (bytes < 1 << 20) return field.error("must be at least 1Mi");
  return bytes;
}

Result<MemoryPolicy> read_memory(const Field& field) {
  TRY(allow_only(field, {"targetAvailable", "coolDownMinutes", "reclaim"}));
  MemoryPolicy memory{TRY(read_bytes(field["targetAvailable"]))};
  memory.cool_down = std::chrono::minutes(TRY(read_count(field["coolDownMinutes"], memory.cool_down.count(), 1)));
  std::set<std::string> paths;
  for (const Field& entry : TRY(field["reclaim"].list())) {
    TRY(allow_only(entry, {"cgroup", "max"}));
    std::string path = TRY(entry["cgroup"].required_text());
    if (std::ranges::any_of(split(path, '/'), [](std::string_view part) {
          return part.empty() || part == "." || part == ".." || part.find('\0') != std::string_view::npos;
        }))
      return entry["cgroup"].error(quote(path) +
                                   " must be a path below the cgroup root, such as system.slice/k3s.service");
    if (!paths.insert(path).second) return entry["cgroup"].error("is listed twice");
    memory.reclaim.push_back({std::move(path), TRY(read_bytes(entry["max"]))});
  }
  return memory;
}

}  // namespace

Result<Policy> parse_policy(const std::string& file, std::string text) {
  const Value document = TRY(read_document(file, text));
  if (!document.is_set()) return fail("{}: is empty", file);
  const Field root(file, document);
  TRY(allow_only(root, {"version", "configId", "schedule", "previewLimit", "deletesPerSecond", "cluster", "nodes",
                        "retention", "memory"}));
  if (TRY(root["version"].integer()) != 1) return root["version"].error("must be 1");
  Policy policy{file, std::move(text), TRY(read_word(root["configId"], "._-"))};
  if (root["schedule"].is_set()) policy.schedule = TRY(read_word(root["schedule"], " *,.:/~+_-"));
  policy.preview_limit = TRY(read_count(root["previewLimit"], policy.preview_limit, 0));
  policy.deletes_per_second = TRY(read_count(root["deletesPerSecond"], policy.deletes_per_second, 0));
  TRY(allow_only(root["cluster"], {"uid"}));
  if (root["cluster"].is_set()) policy.cluster_uid = TRY(read_word(root["cluster"]["uid"], "-"));
  for (const Field& node : TRY(root["nodes"].entries())) {
    TRY(allow_only(node, {"ssh", "sudo", "kubeconfig", "context"}));
    policy.nodes[node.name()] = {node["ssh"].is_set() ? TRY(node["ssh"].required_text()) : node.name(),
                                 TRY(node["sudo"].boolean()), TRY(node["kubeconfig"].text()),
                                 TRY(node["context"].text())};
  }
  policy.rules = TRY(read_rules(root["retention"], Author::kOperator));
  if (root["memory"].is_set()) policy.memory = TRY(read_memory(root["memory"]));
  if (policy.rules.empty() && !policy.memory) return root.error("the policy has neither retention nor memory");
  return policy;
}

Result<std::string> read_policy_text(const std::string& path, const std::string& shown_name) {
  return path == "-" ? in_context(shown_name, read_to_the_end(STDIN_FILENO, kMostMebibytes))
                     : read_small_file(path, kMostMebibytes);
}

Result<Policy> read_policy(const std::string& path) { return parse_policy(path, TRY(read_policy_text(path, path))); }

}  // namespace inforce::gc
