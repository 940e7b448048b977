#include <dirent.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/statfs.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <array>

#include "base/os/platform.h"

namespace inforce {

Status require_linux(std::string_view /*what*/, std::string_view /*instead*/) { return {}; }

std::string own_binary() { return "/proc/self/exe"; }

char** own_environment() { return environ; }

Pipe make_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return {};
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

Descriptor make_unnamed_file() { return Descriptor(memfd_create("inforce", MFD_CLOEXEC)); }

Descriptor make_unix_socket() { return Descriptor(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)); }

// opendir would add three system calls for each of a node's thousands of cgroups.
bool list_folders(int folder, std::vector<std::string>& names) {
  static thread_local std::vector<dirent64> entries(128);
  ssize_t size = 0;
  while ((size = getdents64(folder, entries.data(), entries.size() * sizeof(dirent64))) > 0) {
    for (ssize_t at = 0; at < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(reinterpret_cast<const char*>(entries.data()) + at);
      const std::string_view name = static_cast<const char*>(entry->d_name);
      if ((entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN) && name != "." && name != "..")
        names.emplace_back(name);
      at += entry->d_reclen;
    }
  }
  return size == 0;
}

bool is_cgroup_folder(int folder) {
  struct statfs file_system{};
  return fstatfs(folder, &file_system) == 0 &&
         (file_system.f_type == CGROUP_SUPER_MAGIC || file_system.f_type == CGROUP2_SUPER_MAGIC);
}

std::optional<MachineMemory> machine_memory() {
  struct sysinfo machine{};
  if (sysinfo(&machine) != 0) return std::nullopt;
  return MachineMemory{static_cast<std::int64_t>(machine.totalram * machine.mem_unit),
                       static_cast<std::int64_t>(machine.totalswap * machine.mem_unit)};
}

void release_free_memory() { malloc_trim(0); }

void share_one_heap() { mallopt(M_ARENA_MAX, 1); }

}  // namespace inforce
