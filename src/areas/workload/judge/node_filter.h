// The nodes over which the scheduler counts a spread.
#pragma once

#include <string>
#include <vector>

#include "areas/workload/inventory/nodes.h"

namespace inforce::workload {

class NodeFilter {
 public:
  // From PodSpec::placement, which must outlast it, and one of its constraints.
  NodeFilter(const Value& placement, const Value& constraint);

  [[nodiscard]] bool takes(std::string_view name, const Node& node) const;
  // The same for filters that take the same nodes.
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  struct Term {
    Selector labels;
    Selector fields;
  };

  [[nodiscard]] bool tolerates(const Taint& taint) const;

  std::vector<std::string_view> keys_;  // of all its constraints
  Selector labels_;
  std::vector<Term> terms_;
  const Value* tolerations_ = nullptr;  // if taints count
  std::string text_;
};

}  // namespace inforce::workload
