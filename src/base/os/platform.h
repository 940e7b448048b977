// What Linux and macOS do differently. Each has a file beside this one.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/os/file.h"

namespace inforce {

// For what works on a node's kernel or its systemd. The error starts with `what`, and ends with `instead`.
Status require_linux(std::string_view what, std::string_view instead);

// A path at which this program can be read.
std::string own_binary();
char** own_environment();

// No program that we start inherits these. A failure gives closed ones, and sets errno.
struct Pipe {
  Descriptor read_end{-1};
  Descriptor write_end{-1};
};
Pipe make_pipe();
Descriptor make_unnamed_file();
Descriptor make_unix_socket();

// The names in an open folder that may be folders themselves. False, with errno, if they can't all be read.
bool list_folders(int folder, std::vector<std::string>& names);
// It is a kernel's own, and no copy.
bool is_cgroup_folder(int folder);

struct MachineMemory {
  std::int64_t bytes;
  std::int64_t swap_bytes;
};
std::optional<MachineMemory> machine_memory();

// Gives the system what malloc holds in reserve.
void release_free_memory();
// glibc gives each new thread a heap of its own, whose end release_free_memory can't reach. Call it before one starts.
void share_one_heap();

}  // namespace inforce
