// Deletes what a plan has selected, and looks again to see what went.
#pragma once

#include "areas/gc/plan/scan.h"

namespace inforce::gc {

// Stores the rules' counts. It is called ahead of the deletions, with counts that they will not exceed.
using Record = std::function<Status(const std::vector<RuleReport>& rules)>;

// Fills in the `deletions` of `rules`. Returns whether nothing failed. If the loop is interrupted,
// or `record` fails, it asks for no further deletion.
bool delete_selected(Client& client, Scan& scan, std::size_t per_second, std::optional<Time> last_run_end,
                     std::vector<RuleReport>& rules, const Record& record);

}  // namespace inforce::gc
