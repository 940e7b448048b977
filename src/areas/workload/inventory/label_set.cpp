#include "areas/workload/inventory/label_set.h"

#include <algorithm>

namespace inforce::workload {
namespace {

std::string_view key_of(Symbol pair) {
  const std::string_view text = pair.text();
  return text.substr(0, text.find('='));
}

std::string_view value_of(Symbol pair) {
  const std::string_view text = pair.text();
  return text.substr(text.find('=') + 1);
}

}  // namespace

LabelSet::LabelSet(const Value& map, Symbols& symbols) {
  pairs_.reserve(map.children.size());
  for (const Value& label : map.children) pairs_.push_back(symbols.intern(label.key + "=" + label.text));
  std::ranges::sort(pairs_, {}, &key_of);
}

std::optional<std::string_view> LabelSet::find(std::string_view key) const {
  const auto found = std::ranges::lower_bound(pairs_, key, {}, &key_of);
  if (found == pairs_.end() || key_of(*found) != key) return std::nullopt;
  return value_of(*found);
}

bool LabelSet::meets(const Selector& selector) const {
  return std::ranges::all_of(selector.requirements(), [this](const Selector::Requirement& requirement) {
    return requirement.is_met_by(find(requirement.key));
  });
}

Labels LabelSet::spelt_out() const {
  Labels labels;
  for (const Symbol pair : pairs_) labels.emplace_back(key_of(pair), value_of(pair));
  return labels;
}

}  // namespace inforce::workload
