// What the kubelet should have written for a pod. No I/O.
#pragma once

#include <optional>

#include "api/pod.h"

namespace inforce::limits {

struct Limits {
  std::optional<Bytes> memory;    // none: unlimited
  std::optional<Millicores> cpu;  // none: unlimited
  Millicores cpu_request = 0;
  Bytes memory_request = 0;

  bool operator==(const Limits&) const = default;
};

enum class Basis {
  kSpec,
  kReported,  // the container statuses, which hold the old values while a resize waits
};

Limits container_limits(const Pod& pod, const Container& container, Basis basis = Basis::kSpec);
Limits pod_limits(const Pod& pod, Basis basis = Basis::kSpec);

// What some kubelets write instead, where they differ:
// - older ones take a CPU request of zero for none, and so use the limit;
// - up to 1.34 at least, an init container or a sidecar with no limit counts as limited if an earlier sidecar is.
Limits variant_container_limits(const Pod& pod, const Container& container, Basis basis = Basis::kSpec);
Limits variant_pod_limits(const Pod& pod, Basis basis = Basis::kSpec);

enum class QosClass { kBestEffort, kBurstable, kGuaranteed };
QosClass qos_class(const Pod& pod);

}  // namespace inforce::limits
