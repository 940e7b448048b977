// One report for a rule that has run in several namespaces. No I/O.
#pragma once

#include "areas/gc/results/job_record.h"

namespace inforce::gc {

// Each list in `sum` stays within `longest_list`.
void add_to(RuleReport& sum, const RuleReport& more, const std::string& namespace_name, std::size_t longest_list);

}  // namespace inforce::gc
