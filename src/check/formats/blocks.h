// A report as people read it: what is the same is said once, and what matters most comes first.
#pragma once

#include "check/report.h"

namespace inforce {

// One cause.
struct Row {
  const Finding* finding;          // the first that it gave
  std::string part;                // the container or the webhook, or how many there are
  std::optional<Amounts> amounts;  // if all have the same
  bool has_other_fixes = false;
};

// The causes that touch just the same objects.
struct Block {
  std::vector<Row> rows;
  std::vector<const ObjectRef*> objects;
  bool is_one_workload = false;  // of several objects

  // Such as "Deployment shop/web: 500 pods, such as Pod shop/web-x on node-1".
  [[nodiscard]] std::string title() const;
};

// The report must be sorted. With --all, nothing is folded.
std::vector<Block> blocks_of(const Report& report);

// What was not checked, a sentence for each cause.
struct GapLine {
  std::string_view check;
  std::string text;
};
std::vector<GapLine> gap_lines_of(const Report& report);

}  // namespace inforce
