// Finds the pods and templates of one namespace that a selector matches, without trying them all.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "areas/workload/inventory/effort.h"
#include "areas/workload/inventory/inventory.h"

namespace inforce::workload {

class PodIndex {
 public:
  struct Match {
    const Workload* workload;
    const PodGroup* group;
  };

  explicit PodIndex(const Namespace& place);

  // Goes on while `visit` returns true and the effort lasts.
  void select(const Selector& selector, Effort& effort, const std::function<bool(const Match&)>& visit) const;

 private:
  struct Entry {
    std::uint32_t label;  // its hash
    std::uint32_t match;

    auto operator<=>(const Entry&) const = default;
  };

  // Those that may meet the requirement that the fewest do. None if it takes trying them all.
  [[nodiscard]] std::optional<std::vector<std::span<const Entry>>> candidates(const Selector& selector) const;

  std::vector<Match> all_;
  std::vector<Entry> entries_;
};

// Each is built when it is first asked for.
class PodIndexes {
 public:
  explicit PodIndexes(const Inventory& inventory) : inventory_(inventory) {}

  const PodIndex& of(std::string_view namespace_name);
  Effort& effort_of(std::string_view namespace_name) { return efforts_[std::string(namespace_name)]; }

 private:
  const Inventory& inventory_;
  std::map<std::string, PodIndex, std::less<>> indexes_;
  std::map<std::string, Effort> efforts_;
};

}  // namespace inforce::workload
