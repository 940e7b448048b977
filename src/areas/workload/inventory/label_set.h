// An object's labels, in little memory.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "areas/workload/inventory/symbols.h"
#include "kube/api/selector.h"

namespace inforce::workload {

class LabelSet {
 public:
  LabelSet() = default;
  LabelSet(const Value& map, Symbols& symbols);

  [[nodiscard]] std::optional<std::string_view> find(std::string_view key) const;
  [[nodiscard]] bool meets(const Selector& selector) const;
  [[nodiscard]] Labels spelt_out() const;
  // Each is key=value.
  [[nodiscard]] const std::vector<Symbol>& pairs() const { return pairs_; }

 private:
  std::vector<Symbol> pairs_;
};

}  // namespace inforce::workload
