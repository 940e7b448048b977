// A cgroup's folder is opened once, and its files through that descriptor.
#pragma once

#include <string>

#include "base/os/file.h"

namespace inforce {

// Follows no link below the root, and takes no path that would leave it.
Result<Descriptor> open_below(const std::string& root, const std::string& path);

// Empty if it can't be read, as once its process or cgroup is gone.
std::string text_at(int folder, const std::string& path);

// Whether it is the kernel's, and not part of a copy.
bool is_live(const Descriptor& folder);

// Whether errno says that the cgroup has been removed.
bool has_vanished();

}  // namespace inforce
