#include "areas/workload/inventory/pod_index.h"

#include <algorithm>
#include <ranges>
#include <set>

namespace inforce::workload {
namespace {

std::uint32_t hash_of(std::string_view label) {
  return static_cast<std::uint32_t>(std::hash<std::string_view>()(label));
}

}  // namespace

PodIndex::PodIndex(const Namespace& place) {
  for (const auto& [id, workload] : place.workloads) {
    for (const PodGroup& group : workload.groups) {
      for (const Symbol label : group.labels.pairs())
        entries_.push_back({hash_of(label.text()), static_cast<std::uint32_t>(all_.size())});
      all_.push_back({&workload, &group});
    }
  }
  std::ranges::sort(entries_);
  entries_.erase(std::ranges::unique(entries_).begin(), entries_.end());
  entries_.shrink_to_fit();
}

std::optional<std::vector<std::span<const PodIndex::Entry>>> PodIndex::candidates(const Selector& selector) const {
  std::optional<std::vector<std::span<const Entry>>> fewest;
  std::size_t least = all_.size();
  for (const Selector::Requirement& requirement : selector.requirements()) {
    if (requirement.op != Selector::Operator::kIn) continue;
    std::set<std::uint32_t> labels;
    for (const std::string& value : requirement.values) labels.insert(hash_of(requirement.key + "=" + value));
    std::vector<std::span<const Entry>> ranges;
    std::size_t count = 0;
    for (const std::uint32_t label : labels)
      count += ranges.emplace_back(std::ranges::equal_range(entries_, label, {}, &Entry::label)).size();
    if (count >= least) continue;
    least = count;
    fewest = std::move(ranges);
  }
  return fewest;
}

void PodIndex::select(const Selector& selector, Effort& effort, const std::function<bool(const Match&)>& visit) const {
  std::size_t steps = 1;
  for (const Selector::Requirement& requirement : selector.requirements()) steps += 1 + requirement.values.size() / 8;
  const auto goes_on_after = [&](const Match& match) {
    return effort.spend(steps) && (!match.group->labels.meets(selector) || visit(match));
  };
  const auto ranges = candidates(selector);
  if (!ranges) {
    std::ignore = std::ranges::all_of(all_, goes_on_after);
    return;
  }
  for (const Entry& entry : *ranges | std::views::join) {
    if (!goes_on_after(all_[entry.match])) return;
  }
}

const PodIndex& PodIndexes::of(std::string_view namespace_name) {
  if (const auto found = indexes_.find(namespace_name); found != indexes_.end()) return found->second;
  static const Namespace empty;
  const auto place = inventory_.namespaces.find(namespace_name);
  return indexes_.emplace(namespace_name, place == inventory_.namespaces.end() ? empty : place->second).first->second;
}

}  // namespace inforce::workload
