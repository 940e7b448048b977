#include "areas/gc/host/install_paths.h"

#include <unistd.h>

#include "base/text.h"

namespace inforce::gc {

Path InstallPaths::state() const {
  // Where a timer is installed, a run of another user's must fail rather than overlap with it.
  if (!root.empty() || geteuid() == 0 || access(host_state().c_str(), F_OK) == 0) return host_state();
  const std::string own = environment("XDG_STATE_HOME");
  return Path(own.empty() ? environment("HOME") + "/.local/state" : own) / "inforce-gc";
}

}  // namespace inforce::gc
