// The flags of the gc commands, which `gc remote NODE` passes on.
#pragma once

#include <string>
#include <vector>

#include "areas/gc/cluster/status.h"
#include "check/cli/cluster_flags.h"

namespace inforce::cli {

struct GcFlags {
  std::string policy;
  std::string policy_name;
  std::string root;
  std::string cgroup_root;
  std::string runner;
  std::string ssh_config;
  std::string limit;
  std::string rate;
  std::string why;
  std::string job_id;
  std::string cluster_uid;
  std::string record_config_map;
  gc::ClusterTarget target;
  std::string format = "table";
  bool is_confirmed = false;
  bool is_full = false;
  bool is_retention_only = false;
  bool is_memory_only = false;
  bool is_from_timer = false;
  ClusterFlags cluster;

  // Only those that `command` takes.
  void declare(Flags& flags, std::string_view command, bool is_remote);
  // Fails for flags that don't go together.
  [[nodiscard]] Status check() const;
  // All that mean something on the node.
  [[nodiscard]] std::vector<std::string> to_arguments() const;

 private:
  // With their values; "" stands for a switch.
  [[nodiscard]] std::vector<std::pair<std::string, std::string>> given() const;
};

}  // namespace inforce::cli
