#include "areas/workload/inventory/inventory.h"

#include <algorithm>

namespace inforce::workload {

Stamp to_stamp(Time time) {
  return Stamp(
      Stamp::duration(std::clamp<std::int64_t>(time.time_since_epoch().count(), 0, Stamp::duration::max().count())));
}

Namespace& Inventory::in(std::string_view namespace_name) { return namespaces[symbols.intern(namespace_name).text()]; }

Workload& Inventory::workload(std::string_view namespace_name, std::string_view id) {
  auto& workloads = in(namespace_name).workloads;
  if (const auto found = workloads.find(id); found != workloads.end()) return found->second;
  const Symbol stored = symbols.copy(id);
  return workloads[stored.text()] = {symbols.intern(namespace_name), stored};
}

const Workload* Inventory::find(std::string_view namespace_name, std::string_view id) const {
  const auto place = namespaces.find(namespace_name);
  if (place == namespaces.end()) return nullptr;
  const auto found = place->second.workloads.find(id);
  return found == place->second.workloads.end() ? nullptr : &found->second;
}

Result<const PodSpec*> Inventory::add_spec(std::string_view namespace_name, const Value& spec) {
  constexpr std::size_t kMostUsesInANamespace = 500'000;
  std::size_t& uses = in(namespace_name).uses;
  if (uses > kMostUsesInANamespace)
    return fail("its namespace has more than {} references to configuration", kMostUsesInANamespace);
  PodSpec read = PodSpec::read(spec, symbols);
  // A StatefulSet's pods differ only in their claims.
  if (!specs_.empty() && specs_.back() == read) return &specs_.back();
  uses += read.uses.size();
  if (read.uses.size() > PodSpec::kMostUses)
    return fail("it has more than {} references to configuration", PodSpec::kMostUses);
  return &specs_.emplace_back(std::move(read));
}

Status Inventory::add_template(Workload& workload, const Value& pod_template) {
  const PodSpec* spec = TRY(add_spec(workload.namespace_name.text(), pod_template["spec"]));
  workload.groups.push_back({.labels = LabelSet(pod_template["metadata"]["labels"], symbols), .spec = spec});
  return {};
}

}  // namespace inforce::workload
