#include "areas/gc/results/policy_sync.h"

namespace inforce::gc {

PolicySync ClusterSync::merged() const {
  if (objects.size() == 1) return objects[0].sync;
  PolicySync all{.is_in_sync = true, .has_run = true};
  for (const ObjectSync& one : objects) {
    const PolicySync& sync = one.sync;
    all.is_in_sync = all.is_in_sync && sync.is_in_sync;
    all.has_run = all.has_run && sync.has_run;
    for (const auto list : {&PolicySync::drift, &PolicySync::warnings}) {
      for (const Difference& entry : sync.*list) (all.*list).emplace_back(entry).object = one.title();
    }
  }
  return all;
}

}  // namespace inforce::gc
