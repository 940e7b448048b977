// Rollouts, workloads and their versions, cut down to what decisions need.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "areas/rollout/api/hold.h"
#include "areas/rollout/api/masks.h"
#include "areas/rollout/api/spec.h"
#include "areas/rollout/api/status.h"
#include "kube/api/object_meta.h"
#include "kube/api/resource.h"
#include "kube/api/selector.h"

namespace inforce::rollout {

inline constexpr Resource kRollouts{kGroup, "v1beta1", "rollouts", "Rollout", Resource::Scope::kNamespaced};
inline constexpr Resource kArgoRollouts{"argoproj.io", "v1alpha1", "rollouts", "Rollout", Resource::Scope::kNamespaced};

inline constexpr std::string_view kFinalizer = "inforce.dev/rollout";
inline constexpr std::string_view kKruiseFinalizer = "rollouts.kruise.io/rollout";
// The built-in controller takes it for the size that the Deployment had. A stale one can empty the stable ReplicaSet.
inline constexpr std::string_view kDesiredReplicas = "deployment.kubernetes.io/desired-replicas";
inline constexpr std::string_view kMaxReplicas = "deployment.kubernetes.io/max-replicas";
inline constexpr std::string_view kRevision = "deployment.kubernetes.io/revision";
// On a ReplicaSet, it has our webhook undo any rise of its replicas but through /scale. On a StatefulSet, any change of
// its currentRevision.
inline constexpr std::string_view kFenceLabel = "inforce.dev/fenced";
// On a ReplicaSet whose template has patchPodTemplateMetadata in it.
inline constexpr std::string_view kPatchedLabel = "inforce.dev/patched";
// For the kinds that have no progressDeadlineSeconds.
inline constexpr std::string_view kDeadlineAnnotation = "inforce.dev/progress-deadline-seconds";
inline constexpr std::string_view kHelmRelease = "meta.helm.sh/release-name";
// On a Rollout in mid-release: the stable template's fingerprint, and the template itself if it is not too large.
inline constexpr std::string_view kSavedStable = "inforce.dev/stable";
inline constexpr std::string_view kSavedTemplate = "inforce.dev/stable-template";

struct Rollout {
  ObjectMeta meta;
  std::string workload;
  std::vector<std::string> finalizers;
  bool is_disabled = false;
  Result<Spec> spec;
  RolloutStatus status;
  std::string saved_stable;  // a fingerprint
  Kind kind = Kind::kDeployment;

  [[nodiscard]] std::string workload_key() const { return key_of(kind, meta.namespace_name, workload); }

  static constexpr Resource kResource = kRollouts;
  static Mask mask() { return workload_mask(); }
  static Rollout read(const Value& object);
};

struct Workload {
  ObjectMeta meta;
  Kind kind = Kind::kDeployment;
  Count observed_generation = 0;
  Count replicas = 0;  // of a DaemonSet, the nodes that are to run it
  std::string fingerprint;
  std::string selector;
  bool is_managed = false;
  bool is_paused = false;
  Strategy strategy;  // the user's, also while it is held; but only a Deployment can surge
  std::chrono::seconds deadline{600};
  std::optional<Hold> hold;
  Labels labels;
  Count revision = 0;
  bool is_held_by_kruise = false;
  bool has_rollout_id = false;
  std::optional<Time> spec_written;
  // From its conditions.
  std::optional<Time> last_progress;
  std::optional<Time> unavailable_since;
  bool is_rolling = false;
  bool is_past_deadline = false;
  std::string helm_release;
  std::chrono::seconds min_ready{};
  bool has_a_pre_stop = false;
  // A StatefulSet's.
  Count first_ordinal = 0;
  std::string current_revision;  // from which it makes the pods below its partition
  std::string update_revision;
  // A DaemonSet's pods on nodes that are no longer to run it.
  Count misscheduled = 0;

  [[nodiscard]] bool is_observed() const { return observed_generation >= meta.generation; }
  [[nodiscard]] std::string key() const { return key_of(kind, meta.namespace_name, meta.name); }
  // The items of a list don't say their kind.
  static Workload read(Kind kind, const Value& object);
};

// The pods of one version: a ReplicaSet, or a ControllerRevision with the pods that were made from it.
struct PodSet {
  ObjectMeta meta;
  std::string owner_name;
  std::string owner_uid;
  std::string fingerprint;
  std::string hash;
  std::string failure;  // why it can't create or delete a pod
  Count revision = 0;
  Count replicas = 0;
  Count available = 0;      // never above `replicas`, as the rest are on their way out
  bool is_observed = true;  // else `available` may be from before the last change
  bool is_fenced = false;
  std::optional<Count> desired_replicas;
  std::optional<Time> changed;        // when its controller last saw its pods or its size change
  std::optional<Time> scale_down_at;  // Argo keeps an old version until then
  bool is_patched = false;
  Kind owner_kind = Kind::kDeployment;

  static constexpr Resource kResource = resources::kReplicaSets;
  static Mask mask() { return workload_mask(); }
  static PodSet read(const Value& object);
};

// Of kDeadlineAnnotation. None unless it is a whole number of seconds from 1.
std::optional<std::chrono::seconds> deadline_in(std::string_view annotation);
// The entry of its ownerReferences that controls it, or null.
const Value& controller_of(const Value& object);
// Of a workload, a ReplicaSet or a ControllerRevision.
const Value& template_of(const Value& object);
// Whether some container of a workload's template has a preStop hook.
bool has_a_pre_stop(const Value& workload);
inline constexpr std::string_view kNoPreStop =
    "no container has a preStop hook; unless the app serves on for some seconds after SIGTERM, requests fail whenever "
    "a Service loses some of its pods";
// The same as its workload had it, without what the built-in controller adds.
Value original_template_of(const Value& version);
// By its condition Available.
std::optional<Time> unavailable_since(const Value& workload);
// From its managedFields.
std::optional<Time> last_spec_write_of(const Value& object);

// Names the first of them that can't be read, and says why; else "".
std::string unreadable_among(const Workload* workload, std::span<const PodSet> sets);

// Those of `all` that the owner controls and that are not being deleted, oldest first.
std::vector<PodSet> owned_by(const std::string& owner_uid, std::vector<PodSet> all);

}  // namespace inforce::rollout
