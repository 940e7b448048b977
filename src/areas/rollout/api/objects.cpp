#include "areas/rollout/api/objects.h"

#include <algorithm>

#include "areas/rollout/api/fingerprint.h"
#include "areas/rollout/install/kruise.h"
#include "base/text.h"
#include "kube/api/object.h"
#include "kube/api/selector.h"

namespace inforce::rollout {

namespace {

// What anyone else writes there, as a restore from a backup does, says nothing of when the pods changed.
std::optional<Time> last_status_write_of(const Value& set) {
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

}  // namespace

const Value& condition_of(const Value& object, std::string_view type) {
  const Value& conditions = object["status"]["conditions"];
  const auto found =
      std::ranges::find_if(conditions.children, [&](const Value& one) { return one["type"].text == type; });
  return found == conditions.children.end() ? object[""] : *found;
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
      object["metadata"]["annotations"][kSavedStable].text};
}

Workload Workload::read(const Value& object) {
  const Value& spec = object["spec"];
  const UsersValues shown = UsersValues::of(spec);
  const auto hold = Hold::of(object);
  const Value& annotations = object["metadata"]["annotations"];
  const Value& progressing = condition_of(object, "Progressing");
  return {.meta = ObjectMeta::of(object),
          .observed_generation = count_in(object["status"]["observedGeneration"]),
          .replicas = count_in(spec["replicas"]),
          .fingerprint = fingerprint_of(spec["template"]),
          .selector = Selector::of(spec["selector"]).text(),
          .is_managed = object["metadata"]["labels"][kManagedLabel].text == "true",
          .is_paused = shown.is_paused,
          .strategy = hold ? hold->saved.strategy : users_strategy(annotations, shown.strategy),
          .deadline = std::chrono::seconds(count_in(spec["progressDeadlineSeconds"])),
          .hold = hold,
          .labels = to_labels(object["metadata"]["labels"]),
          .revision = count_in(annotations[kRevision]),
          .is_held_by_kruise =
              annotations[kKruiseInProgress].is_set() || (shown.is_paused && annotations[kKruiseControlInfo].is_set()),
          .has_rollout_id = !annotations[kKruiseRolloutId].text.empty(),
          .spec_written = last_spec_write_of(object),
          .last_progress = parse_time(progressing["lastUpdateTime"].text),
          .unavailable_since = rollout::unavailable_since(object),
          .is_rolling = is_among(progressing["reason"].text, {"NewReplicaSetCreated", "FoundNewReplicaSet",
                                                              "ReplicaSetUpdated", "DeploymentResumed"}),
          .is_past_deadline = progressing["reason"].text == "ProgressDeadlineExceeded"};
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
  set.changed = last_status_write_of(object);
  if (!set.is_observed) set.changed = std::max(set.changed, last_spec_write_of(object));
  set.scale_down_at = parse_time(metadata["annotations"]["scale-down-deadline"].text);
  if (const Value& desired = metadata["annotations"][kDesiredReplicas]; desired.is_set())
    set.desired_replicas = count_in(desired);
  for (const Value& owner : metadata["ownerReferences"].children) {
    if (!owner["controller"].is_true()) continue;
    set.owner_name = owner["name"].text;
    set.owner_uid = owner["uid"].text;
  }
  return set;
}

std::string unreadable_among(const Workload* workload, std::span<const PodSet> sets) {
  const auto in_words = [](std::string_view kind, const ObjectMeta& meta) {
    return fmt::format("{} {} can't be read: {}", kind, meta.name, meta.trouble);
  };
  if (workload != nullptr && !workload->meta.trouble.empty()) return in_words("Deployment", workload->meta);
  const auto set = std::ranges::find_if(sets, [](const PodSet& one) { return !one.meta.trouble.empty(); });
  return set == sets.end() ? "" : in_words("ReplicaSet", set->meta);
}

std::vector<PodSet> owned_by(const std::string& owner_uid, std::vector<PodSet> all) {
  std::erase_if(all, [&](const PodSet& set) { return set.owner_uid != owner_uid || set.meta.is_deleted; });
  std::ranges::sort(all, {}, [](const PodSet& set) { return std::tie(set.meta.created, set.meta.name); });
  return all;
}

}  // namespace inforce::rollout
