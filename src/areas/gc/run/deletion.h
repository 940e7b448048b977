// Deletes what a plan has selected, and looks again to see what went.
#pragma once

#include "areas/gc/plan/scan.h"

namespace inforce::gc {

struct DeletionHooks {
  // Stores the rules' counts. It is called ahead of the deletions, with counts that they will not exceed.
  std::function<Status(const std::vector<RuleReport>& rules)> record;
  // Asked right before each deletion.
  std::function<bool()> may_go_on = [] { return true; };
};

// Fills in the `deletions` of `rules`. Returns whether nothing failed. If the loop is interrupted,
// or a hook says no, it asks for no further deletion.
bool delete_selected(Client& client, Scan& scan, std::size_t per_second, std::optional<Time> last_run_end,
                     std::vector<RuleReport>& rules, const DeletionHooks& hooks);

}  // namespace inforce::gc
