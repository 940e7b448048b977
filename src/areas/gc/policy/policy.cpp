#include "areas/gc/policy/policy.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/document/field.h"
#include "base/text.h"

namespace inforce::gc {
namespace {

constexpr std::size_t kMostMebibytes = 1;
constexpr std::int64_t kLargestCount = 1'000'000;

// A key with nothing after it is a value that was lost, and never means the default.
Status allow_only(const Field& map, std::initializer_list<std::string_view> keys) {
  TRY(map.allow_only(keys));
  for (const Field& entry : TRY(map.entries())) {
    if (!entry.is_set()) return entry.error("has no value");
    TRY(entry.refuse_octal());
  }
  return {};
}

Result<std::size_t> read_count(const Field& field, std::size_t when_unset, std::int64_t least) {
  if (!field.is_set()) return when_unset;
  const std::int64_t count = *TRY(field.integer());
  if (count < least || count > kLargestCount)
    return field.error(fmt::format("must be from {} to {}, and is {}", least, kLargestCount, count));
  return static_cast<std::size_t>(count);
}

Result<std::chrono::seconds> read_hours(const Field& field) {
  if (!field.is_set()) return field.error("must be given");
  const std::string text(trim(field.node()->text));
  char* end = nullptr;
  const double hours = std::strtod(text.c_str(), &end);
  if (text.empty() || *end != '\0' || text.find_first_not_of("0123456789.+-eE") != std::string::npos)
    return field.error("expected a number of hours, found " + quote(text));
  if (hours < 0 || hours > kLargestCount)
    return field.error(fmt::format("must be from 0 to {}, and is {}", kLargestCount, text));
  return std::chrono::seconds(std::llround(hours * 3600));
}

// `more` is what it may hold beside letters and digits.
Result<std::string> read_word(const Field& field, std::string_view more) {
  std::string text = TRY(field.required_text());
  const bool is_plain =
      std::ranges::all_of(text, [&](char c) { return is_alphanumeric(c) || more.find(c) != std::string_view::npos; });
  if (!is_plain || text.size() > 320 || text.starts_with('-'))
    return field.error(fmt::format("{} may hold only letters, digits and any of \"{}\"", quote(text), more));
  return text;
}

Result<std::vector<std::string>> read_words(const Field& list, std::string_view more) {
  std::vector<std::string> words;
  for (const Field& entry : TRY(list.list())) words.push_back(TRY(read_word(entry, more)));
  return words;
}

Result<Selector> read_selector(const Field& field) {
  return field.is_set() ? in_context(field.where(), Selector::parse(TRY(field.required_text()))) : Selector();
}

Result<Bytes> read_bytes(const Field& field) {
  if (!field.is_set()) return field.error("must be given");
  const Bytes bytes = TRY(in_context(field.where(), Quantity::parse(field.node()->text))).units();
  if (bytes < 1 << 20) return field.error("must be at least 1Mi");
  return bytes;
}

// YAML turns True into true, so truth values are compared without their case.
Result<std::vector<std::string>> read_values(const Field& list) {
  std::vector<std::string> values;
  for (const Field& entry : TRY(list.list())) {
    if (!entry.is_set() || entry.node()->text.empty()) return entry.error("expected a value");
    TRY(entry.refuse_octal());
    values.push_back(entry.node()->text);
  }
  return values;
}

Result<Finish> read_finish(const Field& field) {
  TRY(allow_only(field, {"condition", "field", "succeeded", "failed", "at"}));
  if (field["condition"].is_set() == field["field"].is_set()) return field.error("needs either condition or field");
  Finish finish{.succeeded = TRY(read_values(field["succeeded"])), .failed = TRY(read_values(field["failed"]))};
  if (field["at"].is_set() || field["field"].is_set()) finish.at = TRY(read_word(field["at"], "._-"));
  if (field["field"].is_set()) finish.field = TRY(read_word(field["field"], "._-"));
  if (field["condition"].is_set()) finish.condition = TRY(read_word(field["condition"], "._-/"));
  if (finish.succeeded.empty() && finish.failed.empty()) {
    if (finish.condition.empty()) return field.error("needs the field's values, under succeeded or failed");
    finish.succeeded = {"True"};
  }
  return finish;
}

Status read_scope(const Field& entry, RetentionRule& rule) {
  if (std::ranges::count_if(std::array{"namespace", "namespaces", "namespaceSelector"},
                            [&](const char* key) { return entry[key].is_set(); }) != 1)
    return entry.error("needs exactly one of namespace, namespaces and namespaceSelector");
  rule.namespaces = TRY(read_words(entry["namespaces"], "-"));
  if (entry["namespaces"].is_set() && rule.namespaces.empty()) return entry["namespaces"].error("is empty");
  if (entry["namespace"].is_set()) rule.namespaces = {TRY(read_word(entry["namespace"], "-"))};
  std::ranges::sort(rule.namespaces);
  rule.namespace_selector = TRY(read_selector(entry["namespaceSelector"]));
  rule.selector = TRY(read_selector(entry["selector"]));
  rule.resource = TRY(read_word(entry["resource"], ".-"));
  return {};
}

Result<RetentionRule> read_rule(const Field& entry) {
  TRY(allow_only(entry, {"name", "owner", "namespace", "namespaces", "namespaceSelector", "selector", "resource",
                         "finished", "minAgeHours", "failedMinAgeHours", "groupBy", "keepPerGroup", "maxPerGroup",
                         "batchLimit", "requireAnnotations", "includeControlled"}));
  RetentionRule rule{entry["resource"].where(), TRY(read_word(entry["name"], "._-")), TRY(entry["owner"].text())};
  TRY(read_scope(entry, rule));
  if (entry["finished"].is_set()) rule.finish = TRY(read_finish(entry["finished"]));
  rule.min_age = TRY(read_hours(entry["minAgeHours"]));
  if (entry["failedMinAgeHours"].is_set()) rule.failed_min_age = TRY(read_hours(entry["failedMinAgeHours"]));
  rule.group_by = TRY(read_words(entry["groupBy"], "._-/"));
  rule.keep_per_group = TRY(read_count(entry["keepPerGroup"], rule.keep_per_group, 0));
  if (entry["maxPerGroup"].is_set())
    rule.max_per_group = TRY(
        read_count(entry["maxPerGroup"], 0, std::max<std::int64_t>(static_cast<std::int64_t>(rule.keep_per_group), 1)));
  rule.batch_limit = TRY(read_count(entry["batchLimit"], rule.batch_limit, 1));
  for (const Field& annotation : TRY(entry["requireAnnotations"].entries())) {
    if (!annotation.is_set() || annotation.node()->text.empty())
      return annotation.error("needs a value, or \"*\" for any");
    TRY(annotation.refuse_octal());
    rule.required_annotations[annotation.name()] = annotation.node()->text;
  }
  rule.takes_controlled = TRY(entry["includeControlled"].boolean());
  return rule;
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
  std::set<std::string> names;
  for (const Field& entry : TRY(root["retention"].list())) {
    RetentionRule rule = TRY(read_rule(entry));
    if (!names.insert(rule.name).second) return entry["name"].error("another rule has this name");
    policy.rules.push_back(std::move(rule));
  }
  if (root["memory"].is_set()) policy.memory = TRY(read_memory(root["memory"]));
  if (policy.rules.empty() && !policy.memory) return root.error("the policy has neither retention nor memory");
  return policy;
}

Result<Policy> read_policy(const std::string& path, const std::string& shown_name) {
  const std::string& name = shown_name.empty() ? path : shown_name;
  return parse_policy(name, TRY(path == "-" ? in_context(name, read_to_the_end(STDIN_FILENO, kMostMebibytes))
                                            : read_small_file(path, kMostMebibytes)));
}

}  // namespace inforce::gc
