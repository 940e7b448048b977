// The part of a Pod that inforce reads. It has no place for commands, environment or annotations.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/quantity.h"
#include "base/time.h"
#include "kube/api/selector.h"

namespace inforce {

// To the kubelet, a zero is the same as none, except for the CPU request.
struct Resources {
  Quantity cpu_request;
  Quantity cpu_limit;
  Quantity memory_request;
  Quantity memory_limit;
  bool has_cpu_request = false;

  bool operator==(const Resources&) const = default;
};

// For what few pods have, so that a large cluster's pods stay small.
template <class T>
using Rare = std::shared_ptr<const T>;

struct Container {
  enum class Role { kApp, kInit, kSidecar };
  enum class State { kNoStatus, kRunning, kNotRunning };

  std::string name;
  std::string id;  // the runtime's, without "containerd://"
  Resources resources;
  Rare<Resources> reported;  // the kubelet's belief, if it has one that differs from `resources`
  Time started;              // if it runs; not kept in a capture
  Role role = Role::kApp;
  State state = State::kNoStatus;
};

struct Resize {
  enum class Stage { kProposed, kDeferred, kInfeasible, kInProgress };

  Stage stage;
  std::optional<Time> since;
  std::string message;
};

enum class QosClass { kBestEffort, kBurstable, kGuaranteed };
inline constexpr std::array<std::string_view, 3> kQosClassNames{"BestEffort", "Burstable", "Guaranteed"};

// packed_pods.cpp lists the fields of these three.
struct Pod {
  enum class Phase { kPending, kRunning, kEnded, kNoStatus };

  std::string namespace_name;
  std::string name;
  std::string uid;
  std::string node;
  std::string workload;                // see workload_of
  std::vector<Container> containers;   // init containers and sidecars first, in their order
  Rare<Labels> labels;                 // only where the reader was asked for them
  Rare<Resources> pod_level;           // spec.resources
  Rare<Resources> reported_pod_level;  // status.resources, if it differs from that
  Rare<Resources> overhead;            // in the requests
  Rare<Resize> resize;                 // one that waits, before one in progress
  Rare<std::string> static_hash;       // a static pod's cgroup carries this in place of the UID
  Rare<std::string> runtime_class;
  Rare<std::string> trouble;            // a value that the server took and we can't read
  std::optional<Time> last_spec_write;  // from managedFields; by anyone who owns a part of the spec
  std::optional<QosClass> qos_class;    // as it was stored
  Phase phase = Phase::kNoStatus;
  bool is_terminating = false;

  bool is_windows = false;
  bool has_devices = false;          // an extended resource or a claim, such as a GPU; not kept in a capture
  bool has_partitioned_cpu = false;  // OpenShift has taken its CPU out of the spec, for CRI-O to apply
};

}  // namespace inforce
