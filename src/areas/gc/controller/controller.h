// Carries out the retention resources, under a manager.
#pragma once

#include "kube/runtime/manager.h"

namespace inforce::gc {

std::unique_ptr<ManagedController> make_controller(const ManagerContext& context, bool installs_crds);

}  // namespace inforce::gc
