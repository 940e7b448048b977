// Where the area keeps its files on a host.
#pragma once

#include <filesystem>
#include <string>

namespace inforce::gc {

using Path = std::filesystem::path;

inline constexpr const char* kProgramFolder = "/usr/local/lib/inforce-gc";
inline constexpr const char* kService = "inforce-gc.service";
inline constexpr const char* kTimer = "inforce-gc.timer";

struct InstallPaths {
  std::string root;  // --root; empty for the host itself, whose systemd is then ours to ask and to change

  [[nodiscard]] Path under_root(const std::string& path) const { return root + path; }
  [[nodiscard]] Path program_folder() const { return under_root(kProgramFolder); }
  // A link to the release in use. Changing it switches the runner, the config and both units at once.
  [[nodiscard]] Path current() const { return program_folder() / "current"; }
  [[nodiscard]] Path unit(const char* name) const { return under_root("/etc/systemd/system") / name; }
  [[nodiscard]] Path timer_link() const { return unit("timers.target.wants") / kTimer; }
  // The host's, unless this user can't write there.
  [[nodiscard]] Path state() const;
  [[nodiscard]] Path host_state() const { return under_root("/var/lib/inforce-gc"); }
};

}  // namespace inforce::gc
