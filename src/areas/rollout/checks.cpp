#include "areas/rollout/checks.h"

#include <array>

namespace inforce::rollout {

std::span<const Check> checks() {
  static constexpr std::array<Check, 8> kChecks{{
      {kCanaryCount, Basis::kConfigured,
       "The template has as many pods as the step declares, and outside a release, all.",
       "Which share of the requests they get; rollout/traffic does.",
       "Counts are the ReplicaSets' spec.replicas, or a StatefulSet's or DaemonSet's pods. A percentage rounds up, and "
       "below 100% one stable pod is left. "
       "Where Kruise or Argo rounds otherwise, its count passes too.\n"
       "Pending: the count is on its way, or waits for pods; after progressDeadlineSeconds that is drift. Drift is "
       "reported only if it is still there 2 s later. Unknown: a release of a kind that is not judged, such as "
       "blue-green under Kruise or Argo. Not checked: an idle Rollout of another workload than a Deployment, "
       "under Kruise.",
       Priority::kWrongVersion},
      {kReplicaTotal, Basis::kConfigured, "The ReplicaSets add up to the declared replicas.",
       "That those pods run; rollout/availability does.",
       "During a release only the rollout controller carries out an autoscaler's changes, so a total that stays off is "
       "the usual sign that it is down. Pending: a step is moving pods, and surges or waits for them.",
       Priority::kWrongVersion},
      {kAvailability, Basis::kReported, "The pods that the ReplicaSets ask for are available.",
       "That they answer well, beyond their readiness probes.",
       "Pending: more canaries are unavailable than failureThreshold allows, or more pods than maxUnavailable does. "
       "After "
       "progressDeadlineSeconds that is drift. Warning: some are unavailable, within those bounds."},
      {kProgress, Basis::kReported, "A release is not stuck, and its controller finds no fault with it.",
       "That anyone will approve a step that waits for it.",
       "Drift: a step has made no progress within progressDeadlineSeconds, or a timed pause has run over by that much; "
       "the controller says Degraded or InvalidSpec; an analysis has failed; or its writes keep failing. Unknown: an "
       "analysis can't be had, or has no verdict in time. Pending: it has not seen the "
       "Rollout's "
       "last change. Warning: the release was aborted, so the template is not what runs."},
      {kTraffic, Basis::kConfigured,
       "A routed release's routes have the step's weights, each Service has only its own version, and no other route "
       "shadows them.",
       "That the proxies have loaded the routes, unless inforce's controller has asked them; and callers that bypass "
       "the route.",
       "It reads HTTPRoutes and nginx Ingresses, under inforce, Kruise or Argo. Drift: a weight is not the step's; the "
       "stable Service is not pinned to its version, or is left pinned; a Service with requests has no ready endpoint, "
       "or one of the other version; the route is not accepted; another route takes all of a split path, or sends a "
       "part of it to the same pods; or the requests that an Analysis counts don't fit the weight.\n"
       "Pending: the controller is on its way to the step, or waits for a proxy; after progressDeadlineSeconds that is "
       "drift. Unknown: no Gateway has said whether it accepts the route. Not checked: the weights of other routers, "
       "such as Istio.",
       Priority::kWrongVersion},
      {kProtection, Basis::kReported, "The next change of a Rollout's template would start a canary.",
       "Under Kruise, that its webhook answers; admission/calls does.",
       "Drift: the workload does not exist; the controller finds the Rollout invalid; its webhook is gone, leaves "
       "the "
       "workload out or fails open; no controller has renewed the Lease; or a workload is held for a release that "
       "no "
       "Rollout carries out.\n"
       "Warning: the template that runs had no canary, and is not the workload's first. That lasts until the next "
       "release."},
      {kHelmHook, Basis::kConfigured,
       "A workload that Helm manages has the hook with which an upgrade follows its release.",
       "That Helm runs the hook; --no-hooks skips it. Only the hook's ServiceAccount is looked for.",
       "Helm takes a held workload for ready, so without the hook --wait returns at once, and --atomic never rolls a "
       "broken version back.\n"
       "Warning: the workload has the annotation meta.helm.sh/release-name, and that release has no ServiceAccount "
       "with "
       "the label inforce.dev/helm-hook for this Rollout. Only Rollouts that inforce runs are judged."},
      {kAccess, Basis::kMeasured, "Rollouts and their workloads can be read.",
       "That there is a Rollout for each workload.",
       "Unknown: a right is missing or a request failed, and the reason says which. The check lists Rollouts, "
       "their workloads and those' versions. What can't be read of one controller leaves the other's Rollouts judged."},
  }};
  return kChecks;
}

}  // namespace inforce::rollout
