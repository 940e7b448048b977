#include "areas/workload/inventory/nodes.h"

#include "kube/api/object.h"

namespace inforce::workload {

Mask Nodes::mask(bool with_images) {
  Mask mask = Mask::of_identity();
  mask.keep({"metadata", "labels"});
  mask.keep({"spec"}, {"taints", "unschedulable"});
  mask.keep({"status", "nodeInfo"}, {"architecture", "operatingSystem", "containerRuntimeVersion"});
  if (with_images) mask.keep({"status", "images"}).room = Room::kExpendable;
  return mask;
}

void Nodes::add(const Value& node, const std::set<std::string_view>& digests, Symbols& symbols) {
  Node& added = by_name[symbols.intern(name_of(node)).text()] = {LabelSet(node["metadata"]["labels"], symbols)};
  for (const Value& taint : node["spec"]["taints"].children) {
    if (taint["effect"].text != "PreferNoSchedule")
      added.taints.push_back({symbols.intern(taint["key"].text), symbols.intern(taint["value"].text),
                              symbols.intern(taint["effect"].text)});
  }
  added.is_cordoned = node["spec"]["unschedulable"].is_true();
  const Value& info = node["status"]["nodeInfo"];
  const std::string_view architecture = added.labels.find("kubernetes.io/arch").value_or(info["architecture"].text);
  if (!architecture.empty())
    added.platform = symbols.intern(
        fmt::format("{}/{}{}", added.labels.find("kubernetes.io/os").value_or(info["operatingSystem"].text),
                    architecture, added.labels.find("node.kubernetes.io/windows-build").value_or("")));
  const std::string& runtime = info["containerRuntimeVersion"].text;
  added.runtime = symbols.intern(runtime.substr(0, runtime.find(':')));
  for (const Value& image : node["status"]["images"].children) {
    std::set<std::string_view> own;
    for (const Value& name : image["names"].children) {
      if (digests.contains(digest_of(name.text))) own.insert(digest_of(name.text));
    }
    for (const std::string_view one : own) {
      if (image["sizeBytes"].is_set())
        sizes[fmt::format("{} {}", one, added.platform.text())] = image["sizeBytes"].text;
      for (const std::string_view other : own) aliases.emplace(one, other);
    }
  }
}

const Node* Nodes::find(Symbol name) const {
  const auto found = by_name.find(name.text());
  return found == by_name.end() ? nullptr : &found->second;
}

}  // namespace inforce::workload
