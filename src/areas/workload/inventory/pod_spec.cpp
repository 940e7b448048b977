#include "areas/workload/inventory/pod_spec.h"

#include <algorithm>
#include <map>
#include <set>

namespace inforce::workload {
namespace {

using Via = ConfigUse::Via;

Requests requests_of(const Value& holder) {
  const Value& resources = holder["resources"];
  // A template's limit becomes its pods' request.
  const auto has = [&](std::string_view name) {
    return resources["requests"][name].is_set() || resources["limits"][name].is_set();
  };
  return {has("cpu"), has("memory")};
}

std::pair<SourceKind, std::string_view> source_of(const ConfigUse& use) { return {use.kind, use.source.text()}; }

class SpecReader {
 public:
  SpecReader(const Value& spec, Symbols& symbols) : symbols_(symbols) {
    for (const Value& volume : spec["volumes"].children) {
      if (!volume["name"].text.starts_with(kTokenVolume)) volumes_[volume["name"].text] = &volume;
    }
    std::string ports = "\n";
    std::string sidecars_ports = ports;
    for (const Value& container : spec["containers"].children) add(container, &ports);
    for (const Value& container : spec["initContainers"].children)
      add(container, container["restartPolicy"].text == "Always" ? &sidecars_ports : nullptr);
    spec_.ports = symbols.intern(ports);
    spec_.sidecars_ports = symbols.intern(sidecars_ports);
    spec_.pod_level = requests_of(spec);
    spec_.runs_to_an_end = spec["restartPolicy"].is_set() && spec["restartPolicy"].text != "Always";
    add_placement(spec);
    std::ranges::stable_sort(spec_.uses, {}, &source_of);
  }

  // A copy, as that has no room to spare.
  [[nodiscard]] PodSpec spec() const { return spec_; }

 private:
  // One that runs once has no ports.
  void add(const Value& container, std::string* ports) {
    mounted_.clear();
    std::string variables = "\n";
    for (const Value& variable : container["env"].children) {
      variables += variable["name"].text + "\n";
      const Value& from = variable["valueFrom"];
      add_use(SourceKind::kConfigMap, from["configMapKeyRef"], Via::kEnv, from["configMapKeyRef"]["key"].text);
      add_use(SourceKind::kSecret, from["secretKeyRef"], Via::kEnv, from["secretKeyRef"]["key"].text);
    }
    for (const Value& from : container["envFrom"].children) {
      add_use(SourceKind::kConfigMap, from["configMapRef"], Via::kEnvFrom, "", from["prefix"].text);
      add_use(SourceKind::kSecret, from["secretRef"], Via::kEnvFrom, "", from["prefix"].text);
    }
    for (const Value& mount : container["volumeMounts"].children) add_mount(mount);
    for (const Value& port : container["ports"].children) {
      if (port["name"].is_set() && ports != nullptr) *ports += port_name(port["name"].text, port) + "\n";
    }
    spec_.containers.push_back({symbols_.intern(container["name"].text), symbols_.intern(container["image"].text),
                                container["envFrom"].is_set() ? symbols_.intern(variables) : Symbol(),
                                requests_of(container), ports == nullptr});
  }

  ConfigUse* add_use(SourceKind kind, const Value& reference, Via via, std::string_view key,
                     std::string_view prefix = "") {
    const std::string& name = reference[reference["secretName"].is_set() ? "secretName" : "name"].text;
    if (name.empty() || spec_.uses.size() > PodSpec::kMostUses) return nullptr;
    return &spec_.uses.emplace_back(ConfigUse{symbols_.intern(name), symbols_.intern(key), symbols_.intern(prefix),
                                              static_cast<std::uint16_t>(spec_.containers.size()),
                                              static_cast<std::uint16_t>(spec_.uses.size()), kind, via,
                                              reference["optional"].is_true()});
  }

  void add_mount(const Value& mount) {
    const auto found = volumes_.find(mount["name"].text);
    if (found == volumes_.end() || spec_.uses.size() > PodSpec::kMostUses) return;
    const Value& volume = *found->second;
    const auto for_each_source = [&](auto add_source) {
      const auto add_both = [&](const Value& holder) {
        add_source(SourceKind::kConfigMap, holder["configMap"]);
        add_source(SourceKind::kSecret, holder["secret"]);
      };
      add_both(volume);
      std::ranges::for_each(volume["projected"]["sources"].children, add_both);
    };
    const Via whole = mount["subPathExpr"].is_set() ? Via::kSubPathExpr : Via::kVolume;
    if (mounted_.emplace(&volume, whole).second)
      for_each_source([&](SourceKind kind, const Value& source) { add_volume(kind, source, whole); });
    if (const std::string& path = mount["subPath"].text; !path.empty())
      for_each_source([&](SourceKind kind, const Value& source) { add_sub_path(kind, source, path); });
  }

  void add_volume(SourceKind kind, const Value& source, Via via) {
    for (const Value& item : source["items"].children) add_use(kind, source, via, item["key"].text);
    if (source["items"].children.empty()) add_use(kind, source, via, "");
  }

  void add_sub_path(SourceKind kind, const Value& source, const std::string& path) {
    const std::string folder = path + "/";
    for (const Value& item : source["items"].children) {
      if (item["path"].text == path || item["path"].text.starts_with(folder))
        add_use(kind, source, Via::kSubPath, item["key"].text);
    }
    if (!source["items"].children.empty()) return;
    // For a path that the volume lacks, the kubelet mounts an empty folder.
    if (ConfigUse* use = add_use(kind, source, Via::kSubPath, path == "." ? "" : path)) use->is_optional = true;
  }

  void add_placement(const Value& spec) {
    const auto is_hard = [](const Value& constraint) {
      return constraint["whenUnsatisfiable"].text == "DoNotSchedule";
    };
    const auto required = [&](std::string_view kind) {
      return spec["affinity"][kind]["requiredDuringSchedulingIgnoredDuringExecution"];
    };
    Value spread = spec["topologySpreadConstraints"];
    std::erase_if(spread.children, std::not_fn(is_hard));
    Value placement;
    placement.set("apart", required("podAntiAffinity"));
    if (spread.children.empty() && placement["apart"].children.empty()) return;
    if (!spread.children.empty()) {
      placement.set("spread", std::move(spread));
      Value& nodes = placement.ensure("nodes");
      nodes.set("labels", spec["nodeSelector"]);
      nodes.set("terms", required("nodeAffinity")["nodeSelectorTerms"]);
      nodes.set("tolerations", spec["tolerations"]);
    }
    spec_.placement = symbols_.intern(to_json(placement));
  }

  Symbols& symbols_;
  std::map<std::string_view, const Value*> volumes_;
  std::set<std::pair<const Value*, Via>> mounted_;  // whole, by the container at hand
  PodSpec spec_;
};

}  // namespace

std::string port_name(const std::string& name, const Value& port) {
  return name + "/" + (port["protocol"].is_set() ? port["protocol"].text : "TCP");
}

std::span<const ConfigUse> PodSpec::uses_of(SourceKind kind, Symbol source) const {
  return std::ranges::equal_range(uses, std::pair(kind, source.text()), {}, &source_of);
}

PodSpec PodSpec::read(const Value& spec, Symbols& symbols) { return SpecReader(spec, symbols).spec(); }

}  // namespace inforce::workload
