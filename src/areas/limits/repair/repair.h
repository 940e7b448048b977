// `limits repair`: plans from any source of evidence, and acts on the node.
#pragma once

#include "areas/limits/evidence/sources.h"
#include "areas/limits/repair/repairer.h"

namespace inforce::limits {

struct PodRepair {
  Pod pod;
  std::optional<KubeletConfig> kubelet;
  std::string command;  // that makes these writes on the node
  Repair repair;
};

struct Repairs {
  std::vector<PodRepair> pods;  // those with something to write or to say
  std::vector<Finding> gaps;    // where there is no evidence
  std::size_t judged = 0;
  std::size_t ignored = 0;
};

// Only reads.
Result<Repairs> plan_repairs(const Sources& sources, const RunContext& context, const IgnoreList& ignores);

// Makes no write but those planned, and of those only the ones that are still needed.
void carry_out(Repairs& repairs, Repairer& repairer, const IgnoreList& ignores);

}  // namespace inforce::limits
