// Reads the pods' cgroups from /sys/fs/cgroup, or from a plain copy of it.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "node/cgroup/cgroup.h"
#include "node/cgroup/cgroup_path.h"

namespace inforce {

using ContainerFilter = std::function<bool(const CgroupOwner&)>;

// Fails only if the root is wrong. A cgroup that vanishes is left out, and a bad file is a broken reading.
// Containers that `skips` names are not opened. It is called from two threads.
Result<NodeCgroups> read_cgroup_tree(const std::string& root, const ContainerFilter& skips = nullptr);

// One knob's value, from the text of its file.
Reading parse_cgroup_file(Knob knob, int version, std::string_view text);

}  // namespace inforce
