#include "rollout/checks.h"

#include <array>

namespace inforce::rollout {

std::span<const CheckDescription> checks() {
  static constexpr std::array<CheckDescription, 5> kChecks{{
      {kCanaryCount, "A release has as many canaries as its step declares.",
       "Counts are the ReplicaSets' spec.replicas. A percentage rounds up, and below 100% one stable pod is left. "
       "Where Kruise or Argo rounds otherwise, its count passes too.\n"
       "Pending: the count is on its way, or waits for pods. Drift is reported only if it is the same 2 s later. "
       "Unknown: a release of a kind that is not judged, such as blue-green, or Argo with traffic routing."},
      {kReplicaTotal, "In mid-release, the ReplicaSets add up to the declared replicas.",
       "During a release only the rollout controller carries out an autoscaler's changes, so a total that stays off is "
       "the usual sign that it is down. Pending: a step is moving pods, and surges or waits for them."},
      {kProgress, "A release is not stuck.",
       "Drift: a step has made no progress within the Deployment's progressDeadlineSeconds. Warning: the release was "
       "aborted, so the template is not what runs."},
      {kProtection, "The next change of a Rollout's Deployment would start a canary.",
       "Drift: the Deployment does not exist; or inforce's controller finds the Rollout invalid, has not labelled the "
       "Deployment, or has lost its webhook configuration; or a Deployment is held for a release with no Rollout left "
       "to carry it out."},
      {kAccess, "Rollouts and their workloads can be read.",
       "Unknown: a right is missing or a request failed, and the reason says which. The check lists Rollouts, "
       "Deployments and ReplicaSets."},
  }};
  return kChecks;
}

}  // namespace inforce::rollout
