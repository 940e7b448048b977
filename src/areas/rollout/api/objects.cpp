#include "areas/rollout/api/objects.h"

#include <algorithm>

#include "areas/rollout/api/fingerprint.h"
#include "areas/rollout/install/kruise.h"
#include "base/text.h"
#include "kube/api/object.h"
#include "kube/api/selector.h"

namespace inforce::rollout {

namespace {

constexpr std::size_t kLongestHelmRelease = 63;

// What anyone else writes there, as a restore from a backup does, says nothing of when the pods changed.
std::optional<Time> last_controller_write_of(const Value& set) {
  std::optional<Time> last;
  for (const Value& entry : set["metadata"]["managedFields"].children) {
    if (entry["fieldsV1"]["f:status"].is_set() &&
        is_among(entry["manager"].text, {"kube-controller-manager", "k3s", "kubelite"}))
      last = std::max(last, parse_time(entry["time"].text));
  }
  return last;
}

// While Kruise holds a Deployment, the user's strategy is in an annotation.
Strategy users_strategy(const Value& annotations, Strategy shown) {
  if (!shown.is_recreate || !annotations[kKruiseStrategy].is_set()) return shown;
  Strategy saved;
  saved.take(parse_object(annotations[kKruiseStrategy].text).value_or(Value{})["rollingUpdate"]);
  return saved;
}

void add_deployment(const Value& object, Workload& workload) {
  const Value& progressing = condition_of(object, "Progressing");
  workload.deadline = std::chrono::seconds(count_in(object["spec"]["progressDeadlineSeconds"]));
  workload.revision = count_in(object["metadata"]["annotations"][kRevision]);
  workload.last_progress = parse_time(progressing["lastUpdateTime"].text);
  workload.unavailable_since = unavailable_since(object);
  workload.is_rolling = is_among(progressing["reason"].text, {"NewReplicaSetCreated", "FoundNewReplicaSet",
                                                              "ReplicaSetUpdated", "DeploymentResumed"});
  workload.is_past_deadline = progressing["reason"].text == "ProgressDeadlineExceeded";
}

void add_stateful_set(const Value& object, Workload& workload) {
  const Value& status = object["status"];
  workload.first_ordinal = std::max<Count>(count_in(object["spec"]["ordinals"]["start"]), 0);
  workload.current_revision = status["currentRevision"].text;
  workload.update_revision = status["updateRevision"].text;
  workload.is_rolling =
      count_in(status["replicas"]) != workload.replicas || count_in(status["updatedReplicas"]) != workload.replicas;
}

void add_daemon_set(const Value& object, Workload& workload) {
  const Value& status = object["status"];
  workload.replicas = count_in(status["desiredNumberScheduled"]);
  workload.misscheduled = count_in(status["numberMisscheduled"]);
  workload.is_rolling = count_in(status["updatedNumberScheduled"]) != workload.replicas;
  // Unlike the other kinds, it rounds this up.
  workload.strategy.max_unavailable = {workload.strategy.max_unavailable.rounded_up(workload.replicas)};
}

}  // namespace

std::optional<std::chrono::seconds> deadline_in(std::string_view annotation) {
  const auto seconds = IntOrPercent::parse(annotation);
  if (!seconds || seconds->is_percent || seconds->value == 0) return std::nullopt;
  return std::chrono::seconds(seconds->value);
}

const Value& controller_of(const Value& object) {
  const auto& owners = object["metadata"]["ownerReferences"].children;
  const auto found = std::ranges::find_if(owners, [](const Value& one) { return one["controller"].is_true(); });
  return found == owners.end() ? object[""] : *found;
}

const Value& template_of(const Value& object) {
  return (object["data"].is_set() ? object["data"] : object)["spec"]["template"];
}

bool has_a_pre_stop(const Value& workload) {
  return std::ranges::any_of(template_of(workload)["spec"]["containers"].children,
                             [](const Value& container) { return container["lifecycle"]["preStop"].is_set(); });
}

Value original_template_of(const Value& version) {
  Value pod_template = template_of(version);
  pod_template.erase("$patch");
  pod_template.ensure("metadata").ensure("labels").erase(kHashLabel);
  return pod_template;
}

std::optional<Time> unavailable_since(const Value& workload) {
  const Value& available = condition_of(workload, "Available");
  return available["status"].text == "False" ? parse_time(available["lastTransitionTime"].text) : std::nullopt;
}

std::optional<Time> last_spec_write_of(const Value& object) {
  std::optional<Time> last = creation_of(object);
  for (const Value& entry : object["metadata"]["managedFields"].children) {
    if (entry["fieldsV1"]["f:spec"].is_set()) last = std::max(last, parse_time(entry["time"].text));
  }
  return last;
}

Rollout Rollout::read(const Value& object) {
  return {
      ObjectMeta::of(object),
      workload_named_by(object),
      object["metadata"]["finalizers"].texts(),
      object["spec"]["disabled"].is_true(),
      trouble_with(object).empty() ? read_spec(Field("", object)) : fail("it can't be read: {}", trouble_with(object)),
      RolloutStatus::read(object["status"]),
      object["metadata"]["annotations"][kSavedStable].text,
      kind_named_by(object).value_or(Kind::kDeployment)};
}

Workload Workload::read(Kind kind, const Value& object) {
  const Value& spec = object["spec"];
  const UsersValues shown = UsersValues::of(kind, spec);
  const auto hold = Hold::of(kind, object);
  const Value& annotations = object["metadata"]["annotations"];
  Workload workload{.meta = ObjectMeta::of(object),
                    .kind = kind,
                    .observed_generation = count_in(object["status"]["observedGeneration"]),
                    .replicas = count_in(spec["replicas"]),
                    .fingerprint = fingerprint_of(spec["template"]),
                    .selector = Selector::of(spec["selector"]).text(),
                    .is_managed = object["metadata"]["labels"][kManagedLabel].text == "true",
                    .is_paused = shown.is_paused,
                    .strategy = hold ? hold->saved.strategy : users_strategy(annotations, shown.strategy),
                    .hold = hold,
                    .labels = to_labels(object["metadata"]["labels"]),
                    .is_held_by_kruise = annotations[kKruiseInProgress].is_set() ||
                                         (shown.is_paused && annotations[kKruiseControlInfo].is_set()),
                    .has_rollout_id = !annotations[kKruiseRolloutId].text.empty(),
                    .spec_written = last_spec_write_of(object),
                    .helm_release = annotations[kHelmRelease].text.substr(0, kLongestHelmRelease),
                    .min_ready = std::chrono::seconds(count_in(spec["minReadySeconds"])),
                    .has_a_pre_stop = rollout::has_a_pre_stop(object)};
  if (kind == Kind::kDeployment) {
    add_deployment(object, workload);
    return workload;
  }
  if (const auto deadline = deadline_in(annotations[kDeadlineAnnotation].text)) workload.deadline = *deadline;
  workload.strategy.max_surge = kNoPods;
  kind == Kind::kStatefulSet ? add_stateful_set(object, workload) : add_daemon_set(object, workload);
  return workload;
}

PodSet PodSet::read(const Value& object) {
  constexpr std::size_t kLongestFailure = 1000;
  const Value& metadata = object["metadata"];
  PodSet set{.meta = ObjectMeta::of(object),
             .fingerprint = fingerprint_of(object["spec"]["template"]),
             .hash = metadata["labels"][kHashLabel].text,
             .revision = count_in(metadata["annotations"][kRevision]),
             .replicas = count_in(object["spec"]["replicas"])};
  if (set.hash.empty()) set.hash = metadata["labels"]["rollouts-pod-template-hash"].text;  // Argo's
  set.available = std::min(count_in(object["status"]["availableReplicas"]), set.replicas);
  set.is_observed = count_in(object["status"]["observedGeneration"]) >= set.meta.generation;
  set.is_fenced = metadata["labels"][kFenceLabel].text == "true";
  const std::string& failure = condition_of(object, "ReplicaFailure")["message"].text;
  set.failure = failure.size() <= kLongestFailure ? failure : "see its condition ReplicaFailure";
  set.changed = last_controller_write_of(object);
  if (!set.is_observed) set.changed = std::max(set.changed, last_spec_write_of(object));
  set.scale_down_at = parse_time(metadata["annotations"]["scale-down-deadline"].text);
  if (const Value& desired = metadata["annotations"][kDesiredReplicas]; desired.is_set())
    set.desired_replicas = count_in(desired);
  set.is_patched = metadata["labels"][kPatchedLabel].is_set();
  set.owner_name = controller_of(object)["name"].text;
  set.owner_uid = controller_of(object)["uid"].text;
  return set;
}

std::string unreadable_among(const Workload* workload, std::span<const PodSet> sets) {
  const auto in_words = [](std::string_view kind, const ObjectMeta& meta) {
    return fmt::format("{} {} can't be read: {}", kind, meta.name, meta.trouble);
  };
  if (workload != nullptr && !workload->meta.trouble.empty()) return in_words(name_of(workload->kind), workload->meta);
  const auto set = std::ranges::find_if(sets, [](const PodSet& one) { return !one.meta.trouble.empty(); });
  return set == sets.end() ? "" : in_words(history_of(set->owner_kind).kind, set->meta);
}

std::vector<PodSet> owned_by(const std::string& owner_uid, std::vector<PodSet> all) {
  std::erase_if(all, [&](const PodSet& set) { return set.owner_uid != owner_uid || set.meta.is_deleted; });
  std::ranges::sort(all, {}, [](const PodSet& set) { return std::tie(set.meta.created, set.meta.name); });
  return all;
}

}  // namespace inforce::rollout
