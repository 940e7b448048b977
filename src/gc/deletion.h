// Deletes what a plan has selected, and looks again to see what went.
#pragma once

#include "gc/json.h"
#include "gc/scan.h"

namespace inforce::gc {

// Adds its counts to `rules`, as report_rules gave them, and calls `on_progress` as they grow. Returns whether nothing
// failed. If the loop is interrupted, it asks for no further deletion.
bool delete_selected(Client& client, const Scan& scan, std::size_t per_second, std::optional<Time> last_run_end,
                     Json& rules, const std::function<void()>& on_progress);

// The counts of a rule for which nothing has been asked yet.
void add_zero_counts(Json& rule);

}  // namespace inforce::gc
