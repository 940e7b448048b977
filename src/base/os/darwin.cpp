#include <dirent.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <filesystem>

#include "base/os/platform.h"

// Declared here, so that the linter can read this file on Linux.
// NOLINTBEGIN
extern "C" char** environ;
extern "C" int _NSGetExecutablePath(char* path, std::uint32_t* size);
// NOLINTEND

namespace inforce {
namespace {

Descriptor not_inherited(int fd) {
  if (fd >= 0) fcntl(fd, F_SETFD, FD_CLOEXEC);
  return Descriptor(fd);
}

}  // namespace

Status require_linux(std::string_view what, std::string_view instead) {
  return fail("{} works only on a Linux node, and this is macOS; {}", what, instead);
}

std::string own_binary() {
  std::array<char, PATH_MAX> path{};
  std::uint32_t size = path.size();
  return _NSGetExecutablePath(path.data(), &size) == 0 ? path.data() : "";
}

char** own_environment() { return environ; }

Pipe make_pipe() {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) return {};
  return {not_inherited(ends[0]), not_inherited(ends[1])};
}

Descriptor make_unnamed_file() {
  std::string path = std::filesystem::temp_directory_path() / "inforce.XXXXXX";
  Descriptor file(mkostemp(path.data(), O_CLOEXEC));
  if (file) unlink(path.c_str());
  return file;
}

Descriptor make_unix_socket() { return not_inherited(socket(AF_UNIX, SOCK_STREAM, 0)); }

bool list_folders(int folder, std::vector<std::string>& names) {
  Descriptor own(openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  DIR* listing = own ? fdopendir(own.get()) : nullptr;
  if (listing == nullptr) return false;
  own.release();
  errno = 0;
  while (const dirent* entry = readdir(listing)) {
    const std::string_view name = entry->d_name;
    if ((entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN) && name != "." && name != "..")
      names.emplace_back(name);
    errno = 0;
  }
  const int error = errno;
  closedir(listing);
  errno = error;
  return error == 0;
}

bool is_cgroup_folder(int /*folder*/) { return false; }

// No node's.
std::optional<MachineMemory> machine_memory() { return std::nullopt; }

// Its malloc does so by itself.
void release_free_memory() {}
void share_one_heap() {}

}  // namespace inforce
