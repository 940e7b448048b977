#include <nlohmann/json.hpp>

#include "areas/limits/evidence/capture.h"
#include "base/document/json_text.h"
#include "kube/api/pod/pod_json.h"

namespace inforce::limits {
namespace {

using Json = nlohmann::ordered_json;

template <class Names, class Enum>
std::string name_in(const Names& names, Enum value) {
  return std::string(names.at(static_cast<std::size_t>(value)));
}

Json to_json(const Reading& reading) {
  Json json = reading.has_value()  ? Json{{"value", reading.value}}
              : reading.is_known() ? Json{{"unlimited", true}}
                                   : Json{{"problem", reading.problem}};
  if (reading.is_from_child) json["fromChild"] = true;
  return json;
}

Json to_json(const Cgroup& cgroup) {
  Json json{{"path", cgroup.path}, {"pod", cgroup.pod_uid}, {"container", cgroup.container_id}};
  for (const Knob knob : kKnobs) {
    if (cgroup[knob].state != Reading::State::kMissing) json[name_in(kKnobKeys, knob)] = to_json(cgroup[knob]);
  }
  if (cgroup.is_empty) json["empty"] = true;
  if (cgroup.is_declared_limited) json["declaredLimited"] = true;
  return json;
}

Json to_json(const NodeCgroups& node) {
  Json json{{"source", name_in(kSourceNames, node.source)}, {"cgroupVersion", node.version}};
  if (!node.cpu_folder.empty()) json["cpuFolder"] = node.cpu_folder;
  if (node.memory_capacity) json["memoryCapacity"] = *node.memory_capacity;
  if (node.swap_capacity) json["swapCapacity"] = *node.swap_capacity;
  if (!node.gap.empty()) json["gap"] = node.gap;
  json["cgroups"] = Json::array();
  for (const Cgroup& cgroup : node.cgroups) json["cgroups"].push_back(to_json(cgroup));
  for (const Cgroup& cgroup : node.ancestors) json["ancestors"].push_back(to_json(cgroup));
  return json;
}

}  // namespace

void CaptureWriter::add(const Observation& observation) {
  Json json{{"node", observation.node}, {"time", format_time(observation.time)}};
  if (observation.cgroups) {
    json["kernel"] = to_json(*observation.cgroups);
  } else {
    const Gap& gap = observation.gap;
    json["gap"] = {{"cause", name_in(kGapNames, gap.cause)}, {"reason", gap.reason}, {"namespace", gap.namespace_name}};
  }
  if (observation.kubelet) json["kubelet"] = json_of(*observation.kubelet);
  json["orphans"] = observation.orphans;
  json["pods"] = Json::array();
  for (const Pod& pod : observation.pods) json["pods"].push_back(parse_ordered_tree(pod_to_json(pod)));
  items_ += items_.empty() ? "\n" : ",\n";
  items_ += compact_ascii(json);
}

std::string CaptureWriter::finish() && {
  return fmt::format("{{\"schema\":\"{}\",\"items\":[{}\n]}}\n", kCaptureSchema, items_);
}

}  // namespace inforce::limits
