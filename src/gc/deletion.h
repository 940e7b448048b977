// Deletes what a plan has selected, and looks again to see what went.
#pragma once

#include "gc/json.h"
#include "gc/scan.h"

namespace inforce::gc {

// Stores the rules' counts. It is called ahead of the deletions, with counts that they will not exceed.
using Record = std::function<Status(const Json& rules)>;

// Adds its counts to `rules`, as report_rules gave them. Returns whether nothing failed. If the loop is interrupted,
// or `record` fails, it asks for no further deletion.
bool delete_selected(Client& client, Scan& scan, std::size_t per_second, std::optional<Time> last_run_end, Json& rules,
                     const Record& record);

// The counts of a rule for which nothing has been asked yet.
void add_zero_counts(Json& rule);

}  // namespace inforce::gc
