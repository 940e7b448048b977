// What the kubelet should have written for a pod. No I/O.
#pragma once

#include <optional>

#include "kube/api/pod/pod.h"

namespace inforce::limits {

struct Limits {
  std::optional<Bytes> memory;    // none: unlimited
  std::optional<Millicores> cpu;  // none: unlimited
  Millicores cpu_request = 0;
  Bytes memory_request = 0;

  bool operator==(const Limits&) const = default;
};

enum class From {
  kSpec,
  kStatus,  // which holds the old values while a resize waits
};

Limits container_limits(const Pod& pod, const Container& container, From from = From::kSpec);
Limits pod_limits(const Pod& pod, From from = From::kSpec);

// What some kubelets write instead, where they differ:
// - older ones take a CPU request of zero for none, and so use the limit;
// - up to 1.34 at least, an init container or a sidecar with no limit counts as limited if an earlier sidecar is.
Limits variant_container_limits(const Pod& pod, const Container& container, From from = From::kSpec);
Limits variant_pod_limits(const Pod& pod, From from = From::kSpec);

// The stored one, which the kubelet goes by; else the one that follows from the spec.
QosClass qos_class(const Pod& pod);
// Whether it was stored as BestEffort although it declares resources.
bool is_misclassed(const Pod& pod);

// Whether the pod's status shows other pod-level resources than its spec, beyond what the kernel rounds.
bool pod_level_is_ungranted(const Pod& pod);

}  // namespace inforce::limits
