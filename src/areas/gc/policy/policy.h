// The policy file: what to keep, for how long, and what memory may be reclaimed.
#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/quantity.h"
#include "kube/api/selector.h"

namespace inforce::gc {

// For a kind that we don't know. Paths are keys with dots between them.
struct Finish {
  std::string condition;  // its type; else `field`
  std::string field;
  std::vector<std::string> succeeded;  // values of the condition's status, or of the field
  std::vector<std::string> failed;
  std::string at;
};

struct RetentionRule {
  std::string where;  // file:line: resource
  std::string name;
  std::string owner;
  std::vector<std::string> namespaces;  // else those that the next selects
  Selector namespace_selector;
  Selector selector;
  std::string resource;
  std::optional<Finish> finish;
  std::chrono::seconds min_age{};
  std::optional<std::chrono::seconds> failed_min_age;
  std::vector<std::string> group_by;
  std::size_t keep_per_group = 1;
  std::optional<std::size_t> max_per_group;
  std::size_t batch_limit = 100;
  std::map<std::string, std::string> required_annotations;  // "*" takes any value
  bool takes_controlled = false;
  std::chrono::seconds least_age{};  // that holds even over max_per_group
};

struct Reclaim {
  std::string cgroup;
  Bytes most = 0;
};

struct MemoryPolicy {
  Bytes target_available = 0;
  std::chrono::minutes cool_down{60};
  std::vector<Reclaim> reclaim;
};

struct NodeAccess {
  std::string ssh;
  bool uses_sudo = false;
  std::string kubeconfig;
  std::string context;
};

struct Policy {
  std::string file;
  std::string text;  // as it was saved
  std::string config_id;
  std::string schedule = "hourly";
  std::size_t preview_limit = 5;
  std::size_t deletes_per_second = 5;  // zero lifts the bound
  std::string cluster_uid;
  std::map<std::string, NodeAccess> nodes;
  std::vector<RetentionRule> rules;
  std::optional<MemoryPolicy> memory;
};

// "-" is standard input, which errors call `shown_name`.
Result<std::string> read_policy_text(const std::string& path, const std::string& shown_name);
Result<Policy> read_policy(const std::string& path);
Result<Policy> parse_policy(const std::string& file, std::string text);

}  // namespace inforce::gc
