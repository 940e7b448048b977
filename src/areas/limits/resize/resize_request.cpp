#include "areas/limits/resize/resize_request.h"

#include <fmt/format.h>
#include <algorithm>

#include "base/text.h"
#include "kube/api/object.h"

namespace inforce::limits {
namespace {

constexpr Bytes kLeastMemory = Bytes{1} << 20;

const Value& entry_for(const Value& list, const Container& container) {
  const auto found =
      std::ranges::find(list.children, container.name, [](const Value& entry) { return entry["name"].text; });
  return found == list.children.end() ? list[""] : *found;
}

bool is_app(const Container& container) { return container.role == Container::Role::kApp; }
const char* list_of(const Container& container) { return is_app(container) ? "containers" : "initContainers"; }

}  // namespace

Quantity Resources::* ResourceChange::field() const {
  if (resource == "cpu") return side == "limits" ? &Resources::cpu_limit : &Resources::cpu_request;
  return side == "limits" ? &Resources::memory_limit : &Resources::memory_request;
}

Result<std::vector<ResourceChange>> parse_changes(const std::string& side, std::string_view list) {
  std::vector<ResourceChange> changes;
  if (list.empty()) return changes;
  for (const std::string_view pair : split(list, ',')) {
    const auto parts = split(pair, '=');
    ResourceChange change{side, std::string(trim(parts.front()))};
    if (parts.size() != 2 || !is_among(change.resource, {"cpu", "memory"}))
      return fail("expected cpu=AMOUNT or memory=AMOUNT, found {}", quote(pair));
    if (std::ranges::count(changes, change.resource, &ResourceChange::resource) > 0)
      return fail("{} is given twice", change.resource);
    if (trim(parts[1]) != "none") {
      change.text = trim(parts[1]);
      change.amount = TRY(Quantity::parse(change.text));
      if (change.amount < Quantity() || (change.amount.is_zero() && side == "limits"))
        return fail("{}: must be above 0, or none", change.resource);
      if (change.resource == "memory" && !change.amount.is_zero() && change.amount.units() < kLeastMemory)
        return fail("memory={} is less than 1Mi; is its unit missing, or m where Mi was meant?", change.text);
    }
    changes.push_back(std::move(change));
  }
  return changes;
}

std::vector<ResourceChange> changes_in_effect(const Resources& in_force, const Resources& spec,
                                              const std::vector<ResourceChange>& changes) {
  std::vector<ResourceChange> all;
  for (ResourceChange change : {ResourceChange{"requests", "cpu"}, ResourceChange{"requests", "memory"},
                                ResourceChange{"limits", "cpu"}, ResourceChange{"limits", "memory"}}) {
    const auto asked = std::ranges::find(changes, change.field(), &ResourceChange::field);
    change.amount = asked != changes.end() ? asked->amount : spec.*change.field();
    if (change.amount != in_force.*change.field()) all.push_back(std::move(change));
  }
  return all;
}

Result<const Container*> choose_container(const Pod& pod, const std::string& name) {
  std::vector<std::string> names;
  std::vector<const Container*> fitting;
  for (const Container& container : pod.containers) {
    if (container.role == Container::Role::kInit) continue;
    names.push_back(container.name);
    if (name.empty() ? is_app(container) : container.name == name) fitting.push_back(&container);
  }
  if (fitting.size() != 1)
    return fail("{}; choose with -c: {}",
                name.empty() ? "the pod has several containers" : "the pod runs no container named " + quote(name),
                fmt::join(names, ", "));
  if (fitting[0]->state != Container::State::kRunning || pod.is_terminating)
    return fail("container {} is not running, or is being stopped, so there is nothing to resize", fitting[0]->name);
  return fitting[0];
}

std::string resource_that_restarts(const Value& pod, const Container& container,
                                   const std::vector<ResourceChange>& changes) {
  for (const Value& policy : entry_for(pod["spec"][list_of(container)], container)["resizePolicy"].children) {
    const std::string& resource = policy["resourceName"].text;
    if (policy["restartPolicy"].text == "RestartContainer" &&
        std::ranges::count(changes, resource, &ResourceChange::resource) > 0)
      return resource;
  }
  return "";
}

bool kubelet_can_resize(const Value& pod, const Container& container) {
  return entry_for(pod["status"][is_app(container) ? "containerStatuses" : "initContainerStatuses"],
                   container)["resources"]
      .is_set();
}

std::string resize_patch(const Value& pod, const Container& container, const std::vector<ResourceChange>& changes) {
  Value entry;
  entry.set("name", container.name);
  for (const ResourceChange& change : changes) {
    Value& side = entry.ensure("resources").ensure(change.side);
    change.text.empty() ? side.set(change.resource, Value{}) : side.set(change.resource, change.text);
  }
  Value patch;
  patch.ensure("metadata").set("resourceVersion", pod["metadata"]["resourceVersion"].text);
  patch.ensure("spec").set(list_of(container), Value{.kind = Value::Kind::kList, .children = {std::move(entry)}});
  return to_json(patch);
}

}  // namespace inforce::limits
