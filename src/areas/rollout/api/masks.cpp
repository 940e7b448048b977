#include "areas/rollout/api/masks.h"

#include "areas/rollout/api/objects.h"
#include "areas/rollout/install/kruise.h"

namespace inforce::rollout {
namespace {

Mask all_but_template_and_status() {
  Mask mask = Mask::of_identity();
  mask.keep({}, {"apiVersion", "kind"});
  mask.keep({"metadata"}, {"generation", "creationTimestamp", "deletionTimestamp", "labels"});
  // With this much room, a Rollout can always be freed of our finalizer.
  mask.keep({"metadata", "finalizers"}).room = Room::kLarge;
  mask.keep({"metadata", "ownerReferences"}, {"controller", "kind", "name", "uid"});
  for (const std::string_view key : std::initializer_list<std::string_view>{
           kHoldAnnotation, kSavedStable, kRevision, kDesiredReplicas, kMaxReplicas, kKruiseInProgress,
           kKruiseControlInfo, kKruiseStrategy, kKruiseRolloutId, "rollouts.kruise.io/rollback-in-batch",
           "rollouts.kruise.io/trafficrouting", "scale-down-deadline", kStyleAnnotation, kOnFailureAnnotation,
           kWindowAnnotation, kAnalysisAnnotation, kDeadlineAnnotation, kHelmRelease})
    mask.keep({"metadata", "annotations", std::string(key)});
  // Of these, only who last wrote the spec or the status, and when.
  mask.keep({"metadata", "managedFields"}, {"manager", "time"});
  for (const char* part : {"f:spec", "f:status"}) mask.keep({"metadata", "managedFields", "fieldsV1", part, "."});
  mask.at({"metadata", "managedFields"}).room = Room::kExpendable;
  mask.keep({"spec"}, {"workloadRef", "strategy", "disabled", "replicas", "selector", "paused", "minReadySeconds",
                       "revisionHistoryLimit", "progressDeadlineSeconds", "updateStrategy", "ordinals", "objectRef",
                       "rolloutID"});
  mask.names_a_stranger = mask.at({"spec"}).names_a_stranger = true;
  return mask;
}

}  // namespace

Mask workload_mask() {
  Mask mask = all_but_template_and_status();
  mask.keep({"spec", "template"}).room = Room::kLarge;
  mask.keep({"status"}, {"observedGeneration", "availableReplicas", "phase", "inforce", "canaryStatus",
                         "blueGreenStatus", "replicas", "updatedReplicas", "currentRevision", "updateRevision",
                         "desiredNumberScheduled", "updatedNumberScheduled", "numberMisscheduled"});
  for (const char* key : {"conditions", "message"}) mask.keep({"status", key}).room = Room::kExpendable;
  return mask;
}

Mask judged_mask() {
  Mask mask = all_but_template_and_status();
  mask.keep({"status"});
  return mask;
}

Mask revision_mask() {
  Mask mask = Mask::of_identity();
  mask.keep({"revision"});
  mask.keep({"metadata"}, {"creationTimestamp", "deletionTimestamp"});
  mask.keep({"metadata", "labels", std::string(hash_label_of(Kind::kDaemonSet))});
  mask.keep({"metadata", "ownerReferences"}, {"controller", "kind", "name", "uid"});
  mask.keep({"data", "spec", "template"}).room = Room::kLarge;
  return mask;
}

Mask history_mask(Kind kind) { return kind == Kind::kDeployment ? workload_mask() : revision_mask(); }

Mask routed_mask() {
  Mask mask = Mask::of_identity();
  mask.keep({"metadata"}, {"generation", "creationTimestamp", "deletionTimestamp"});
  for (const char* key : {"labels", "annotations"}) mask.keep({"metadata", key}).room = Room::kLarge;
  mask.keep({"spec"}).room = Room::kLarge;
  mask.keep({"status", "parents"});
  return mask;
}

Mask slice_mask() {
  Mask mask = Mask::of_identity();
  mask.keep({"metadata", "labels"});
  mask.keep({"ports"});
  mask.keep({"endpoints"}, {"addresses", "conditions"});
  mask.keep({"endpoints", "targetRef"}, {"name", "uid"});
  mask.at({"endpoints"}).room = Room::kLarge;
  return mask;
}

Mask lease_mask() {
  Mask mask = Mask::of_identity();
  mask.keep({"spec"}, {"holderIdentity", "leaseDurationSeconds", "renewTime"});
  return mask;
}

}  // namespace inforce::rollout
