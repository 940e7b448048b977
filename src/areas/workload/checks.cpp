#include "areas/workload/checks.h"

#include <array>

namespace inforce::workload {

std::span<const Check> checks() {
  static constexpr std::array<Check, 6> kChecks{{
      {kConfig, Basis::kReported,
       "What a container refers to exists, and the keys that it read at its start have not been written since.",
       "That a program has reloaded a mounted file; Secrets, without --secrets; and a key or an optional source that "
       "was "
       "removed, unless that is recent or the monitor saw it.",
       "The kubelet never refreshes env, envFrom or a subPath mount.\n"
       "Drift: a ConfigMap, a Secret or a key is gone, so the next start fails; or a key was seen with another value "
       "after the container started. That is seen by the monitor, or in the API server's history, which usually "
       "reaches back 5 to 10 minutes.\n"
       "Warning: the object was written or made anew after the start, and what it held before is not known. Pending: "
       "those pods are being replaced. Not checked: before Kubernetes 1.25, a server doesn't record when a value has "
       "changed.",
       Priority::kWrongVersion},
      {kReplicas, Basis::kReported,
       "A Deployment, StatefulSet or DaemonSet has its pods, available and of its template; a CronJob has started its "
       "last run.",
       "That a run has succeeded; a crashing pod in the moment after a start; and a workload that a Rollout holds, "
       "which the rollout checks judge.",
       "Pending: pods are missing, unavailable or of an old template. After the deadline that is drift. A Deployment's "
       "is its progressDeadlineSeconds, and the others have --workload-deadline. During an update it counts from the "
       "last progress.\n"
       "The field `cause` is one of quota, rule, scheduling, image, crash, start, not-ready, terminating, on-delete, "
       "partition, pause, concurrency and controller. Warning: a CronJob skips runs while its last one still runs, as "
       "Forbid tells it to.",
       Priority::kWrongVersion},
      {kAutoscaler, Basis::kReported, "A HorizontalPodAutoscaler has its target to itself, and can read its metrics.",
       "That the metrics and their targets suit the load; and one broken metric of several, while another scales up.",
       "Drift: its target doesn't exist; another autoscaler has the same one; a container lacks the request that a "
       "utilization is divided by; or no server offers its kind of metrics.\n"
       "Pending: it can't get a metric, as is usual while pods start, or has no status yet. After 5 minutes that is "
       "drift. One whose target is scaled to zero is not judged."},
      {kImage, Basis::kReported, "A tag runs as one build in all of a workload's pods of one architecture.",
       "That the build is the one which the registry has under that tag now.",
       "A tag can be pushed again, and nodes keep what they have pulled.\n"
       "Drift: containers with one tag report different digests, on nodes of one architecture and runtime. Warning: "
       "the digests differ, but may be two names of one build, as the runtimes or the forms of the ids differ too. "
       "Pending: the pods are being replaced.",
       Priority::kWrongVersion},
      {kSelector, Basis::kConfigured,
       "A Service, PodDisruptionBudget or NetworkPolicy selects pods or a template, a Service's named ports exist, and "
       "no pod has two budgets.",
       "That a process listens on a port, and that the network plugin enforces policies.",
       "Drift: none of a Service's pods has the port that it names; or two budgets cover one pod, so that every "
       "eviction of it fails and its node can't be drained.\n"
       "Warning: it selects no pod, and no template of a Deployment, StatefulSet, DaemonSet or CronJob. Charts ship "
       "such Services on purpose."},
      {kSpread, Basis::kConfigured,
       "Pods lie as their DoNotSchedule spread constraints and required anti-affinity say.",
       "That the nodes' labels are true; and what is only preferred.",
       "The scheduler holds a pod to these only when it places it. A scale-down, a new zone or a changed label can "
       "undo that.\n"
       "Warning: the skew is above maxSkew, or two pods that must be apart share a domain. Not checked: anti-affinity "
       "towards namespaces that are chosen by their labels, or that were not read.",
       Priority::kLow},
  }};
  return kChecks;
}

}  // namespace inforce::workload
