// While our webhook is down, the built-in controller may fail to write a held StatefulSet's status. It then backs off
// for up to 1,000 s, and a release that waits for that status would stand still. Any change of the object ends the
// pause.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "areas/rollout/api/objects.h"

namespace inforce::rollout {

class Nudges {
 public:
  // When the workload is to be nudged, if its generation is not observed by then.
  std::optional<Time> due_at(const std::string& key, const std::optional<Workload>& workload, Time now);
  // The nudge may be refused, and so may the write that it brings on. Either way the next one follows later.
  void mark_tried(const std::string& key, Time now);

 private:
  struct Wait {
    Count generation = 0;
    Time due_at;
  };

  std::map<std::string, Wait> waits_;
};

}  // namespace inforce::rollout
