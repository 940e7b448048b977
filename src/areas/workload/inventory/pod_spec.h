// What is judged of a pod's or a template's spec. It has no place for a variable's value.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "areas/workload/inventory/symbols.h"
#include "base/document/document.h"

namespace inforce::workload {

// The API server adds this volume to each pod, with five random letters after the name.
inline constexpr std::string_view kTokenVolume = "kube-api-access-";

// As in PodSpec::ports, with the protocol of a container's or a Service's port.
std::string port_name(const std::string& name, const Value& port);

enum class SourceKind : std::uint8_t { kConfigMap, kSecret };

// One place where a container refers to a ConfigMap or a Secret.
struct ConfigUse {
  enum class Via : std::uint8_t {
    kEnv,
    kEnvFrom,
    kSubPath,
    kSubPathExpr,  // so which key it mounts is not known
    kVolume,       // which the kubelet refreshes
  };

  Symbol source;
  Symbol key;     // empty: all
  Symbol prefix;  // of envFrom
  std::uint16_t container = 0;
  std::uint16_t order = 0;  // in the spec
  SourceKind kind = SourceKind::kConfigMap;
  Via via = Via::kEnv;
  bool is_optional = false;

  bool operator==(const ConfigUse&) const = default;
};

struct Requests {
  bool has_cpu = false;
  bool has_memory = false;

  [[nodiscard]] bool has(std::string_view resource) const { return resource == "cpu" ? has_cpu : has_memory; }
  bool operator==(const Requests&) const = default;
};

struct ContainerSpec {
  Symbol name;
  Symbol image;
  Symbol variables;  // that `env` sets over those of `envFrom`, each between two line ends
  Requests requests;
  bool runs_once = false;  // an init container that is no sidecar

  bool operator==(const ContainerSpec&) const = default;
};

struct PodSpec {
  // One mounted file may come from any of a volume's sources. Past this many, `uses` is not whole.
  static constexpr std::size_t kMostUses = 20'000;
  // The fields that `read` looks at.
  static constexpr std::array<std::string_view, 9> kFields{"restartPolicy", "containers",  "initContainers",
                                                           "volumes",       "resources",   "affinity",
                                                           "nodeSelector",  "tolerations", "topologySpreadConstraints"};

  std::vector<ContainerSpec> containers;
  std::vector<ConfigUse> uses;  // by kind and source
  Symbol ports;                 // those with a name, such as http/TCP, each between two line ends
  Symbol sidecars_ports;
  Symbol placement;  // JSON of what the scheduler goes by; only with a spread that it must keep
  Requests pod_level;
  bool runs_to_an_end = false;  // its restartPolicy is not Always

  [[nodiscard]] std::span<const ConfigUse> uses_of(SourceKind kind, Symbol source) const;
  static PodSpec read(const Value& spec, Symbols& symbols);
  bool operator==(const PodSpec&) const = default;
};

}  // namespace inforce::workload
