// An area's part in `inforce controller`.
#pragma once

#include "check/cli/command_line.h"
#include "kube/runtime/manager.h"

namespace inforce {

// As its own flags have set it up.
struct ControllerSetup {
  // Empty unless a flag asks for them; then nothing else is done.
  std::function<std::string()> crds_to_print;
  // Before any cluster is needed.
  std::function<Status()> read_flags = [] { return Status{}; };
  // It adds to `options` what a webhook of its own needs.
  std::function<Result<MakeController>(bool installs_crds, ManagerOptions& options)> make;
};

struct AreaController {
  std::string_view name;        // in --controllers
  std::string_view lease_name;  // of those that run together, the first names their Lease
  ControllerSetup (*declare)(cli::Flags&);
  AddRights rights;
};

}  // namespace inforce
