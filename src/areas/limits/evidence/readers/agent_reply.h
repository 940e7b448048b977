// A node's cgroups, as its agent serves them. docs/evidence.md describes the format. No I/O.
#pragma once

#include <string>
#include <string_view>

#include "base/result.h"
#include "node/cgroup/cgroup.h"

namespace inforce::limits {

// A container's id may follow the first, after a slash, for its memory usage.
inline constexpr std::string_view kCgroupsPage = "/v1/cgroups";
inline constexpr std::string_view kSettingsPage = "/v1/kubelet";

std::string write_agent_reply(const std::string& node, const NodeCgroups& cgroups);
// Fails for the reply of another node's agent.
Result<NodeCgroups> read_agent_reply(std::string text, const std::string& node);

}  // namespace inforce::limits
