// Reads the pods' cgroups from /sys/fs/cgroup, or from a plain copy of it.
#pragma once

#include <string>
#include <string_view>

#include "base/result.h"
#include "host/cgroup.h"

namespace inforce {

// Fails only if the root can't be opened. A cgroup that vanishes is left out, and a bad file is a broken reading.
Result<NodeCgroups> read_cgroup_tree(const std::string& root);

// One knob's value, from the text of its file.
Reading parse_cgroup_file(Knob knob, int version, std::string_view text);

}  // namespace inforce
