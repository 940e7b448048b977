// A report as people read it: what is the same is said once, and what matters most comes first.
#pragma once

#include "report/report.h"

namespace inforce {

// An object's findings, and the other objects that have just the same.
struct Block {
  std::vector<const Finding*> findings;
  std::vector<const ObjectRef*> objects;
  bool is_one_workload = false;  // of several objects

  // Such as "Deployment shop/web: 500 pods, such as Pod shop/web-x on node-1".
  [[nodiscard]] std::string title() const;
};

// The report must be sorted. With --all, nothing is folded.
std::vector<Block> blocks_of(const Report& report);

}  // namespace inforce
