#include "areas/limits/checks.h"

#include <array>

namespace inforce::limits {

std::span<const Check> checks() {
  static constexpr std::array<Check, 7> kChecks{{
      {kMemoryLimit, Basis::kMeasured, "The kernel enforces the memory limit that is declared, and no other.",
       "That the node has that much memory free. The kubelet's metrics don't show memory.high.",
       "Compares each running container, and the pod's own cgroup, with memory.max (cgroup v2) or "
       "memory.limit_in_bytes (v1). The kernel rounds a limit down to a page. The pod's cgroup holds the sum that the "
       "kubelet works out, and is limited only if every container is, or if spec.resources says so.\n"
       "Drift means that a process is killed at a size that nobody declared, or is not stopped at the size that "
       "somebody did. The usual cause is a limit that was removed in place, which Kubernetes reports as done. "
       "`inforce limits repair` cures it.\n"
       "memory.high throttles a container almost to a halt. Below the limit it is drift too, unless it is the value "
       "that "
       "the kubelet's MemoryQoS sets. A lower cap on a cgroup above the pod is a warning, and is never written to.",
       Priority::kKills},
      {kMemorySwap, Basis::kMeasured,
       "The swap limit is the one that follows from the pod's spec and the kubelet's settings.",
       "Anything on cgroup v2 from the kubelet's metrics, if the node has swap.",
       "On cgroup v1, memory.memsw.limit_in_bytes caps memory and swap together, and should equal the memory limit. A "
       "stale value there caps memory too, even on a node with no swap.\n"
       "On v2, memory.swap.max should be 0. Under the kubelet's LimitedSwap, a Burstable container gets the same "
       "share of the node's swap as it requests of the node's memory.\n"
       "The kubelet's metrics show both \"no swap\" and \"unlimited swap\" as 0 on v2. On a node that has swap, that "
       "is not checked, and --cgroup-root tells them apart.",
       Priority::kKills},
      {kCpuLimit, Basis::kMeasured, "The kernel throttles at the CPU limit that is declared, and at no other.",
       "That exclusive CPUs, which need no quota, are really pinned.",
       "Compares the limit with the CFS quota and period, in cpu.max (cgroup v2) or cpu.cfs_quota_us (v1). The "
       "smallest quota is 1 ms, and systemd rounds up to 10m; both count as in force.\n"
       "A container with exclusive CPUs under the static CPU manager needs no quota. A kubelet with cpuCFSQuota: "
       "false enforces no CPU limits at all, which is one warning for the node. The kubelet's /configz tells of both; "
       "offline, give it with --kubelet-config. A lower quota on a cgroup above the pod is a warning.",
       Priority::kThrottles},
      {kCpuRequest, Basis::kMeasured, "The kernel weighs the container as its CPU request says.",
       "The weights of the cgroups above the pod.",
       "A request becomes cpu.shares (cgroup v1) or cpu.weight (v2), which divide the CPUs when they are all busy. "
       "The amounts are given in those units, since a weight stands for a range of requests. One CPU is 1024 shares. "
       "It is weight 39 for a pod, and for a container either 39 or, with runc 1.3.2, crun 1.23 and later, 100.\n"
       "A pod that declares resources but was stored with the QoS class BestEffort is drift. Only a new pod cures "
       "that.",
       Priority::kLow},
      {kResize, Basis::kReported, "No in-place resize is waiting, refused or stuck.",
       "That the kernel has the new values; the checks above do.",
       "Pending: the kubelet deferred the resize less than an hour ago, or began it less than 5 minutes ago. "
       "Warning: the resize is infeasible on this node, so the old values stay until the spec changes again. Drift: "
       "the resize has been deferred for longer, or under way for longer and the kernel still disagrees.\n"
       "While a resize waits, the kernel should hold the old values. Any third value is drift."},
      {kOrphan, Basis::kMeasured, "Every pod's cgroup on the node belongs to a pod that exists.",
       "Anything with -n, -l, -f or a pod's name, or of a node with no pod.",
       "A warning: a cgroup outlived its pod for as long as --settle. It may hold memory or processes that no pod "
       "accounts for. The kubelet keeps it, for one, while it can't unmount the pod's volumes.\n"
       "This needs the node's complete pod list, so it runs with -A or --node, and not with -n, -l, -f or a pod's "
       "name."},
      {kEvidence, Basis::kMeasured, "There is evidence to judge the pod by.",
       "Anything about pods that don't run yet, unless --wait is given.",
       "Unknown: a kubelet can't be reached, a right is missing, the pod has no cgroups to read, as on Windows, the "
       "values are the runtime's and not the kernel's, or they bind no process, as in a sandbox. It "
       "stands for all the other checks on that pod, and the reason names what is missing. Pending, only "
       "with --wait: the pod has yet to start, or -l selects no running pod. After 10 minutes that is drift.\n"
       "Reading the kubelets' metrics takes `list pods` and `get nodes/proxy`. The second is a broad right: it also "
       "lets its holder run commands in any container on those nodes. --evidence agent and --evidence direct do "
       "without it. With --cgroup-root, on the node, `list pods` is enough."},
  }};
  return kChecks;
}

}  // namespace inforce::limits
