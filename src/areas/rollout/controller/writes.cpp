#include "areas/rollout/controller/writes.h"

#include <nlohmann/json.hpp>

#include "areas/rollout/api/fingerprint.h"
#include "areas/rollout/webhook/guard.h"
#include "base/document/json_text.h"
#include "base/document/json_tree.h"
#include "kube/api/object.h"
#include "kube/client/api.h"

namespace inforce::rollout {
namespace {

using Json = nlohmann::json;

constexpr Duration kTimeout = std::chrono::seconds(40);
constexpr std::size_t kLongestName = 253;
// An object's annotations may have 256 KiB together.
constexpr std::size_t kLargestSavedTemplate = std::size_t{128} << 10;

RequestOptions as_controller(std::string_view subresource = "") {
  return {.subresource = subresource, .field_manager = kControllerManager, .timeout = kTimeout};
}

template <class Object>
Request merge(const Object& object, Json patch, const RequestOptions& options = as_controller()) {
  patch["metadata"]["resourceVersion"] = object.meta.resource_version;
  return collection_of(object).patch(object.meta.name, PatchType::kMerge, compact(patch), options);
}

Json entry(const char* map, std::string_view key, Json value) {
  return {{"metadata", {{map, {{std::string(key), std::move(value)}}}}}};
}

// A write that the webhook must complete fails if the webhook is not asked.
void require_the_webhook(Json& patch) { patch["metadata"]["labels"][std::string(kUnadmittedLabel)] = kUnadmitted; }

Json hold_entry(const Hold& hold) { return entry("annotations", kHoldAnnotation, hold.annotation()); }

// The webhook makes the spec fit the hold.
Request ask_for(const Workload& workload, const Hold& hold) {
  Json patch = hold_entry(hold);
  require_the_webhook(patch);
  return merge(workload, std::move(patch));
}

Request remove_as_seen(const Collection& collection, const ObjectMeta& meta) {
  const Json options{{"preconditions", {{"uid", meta.uid}, {"resourceVersion", meta.resource_version}}},
                     {"propagationPolicy", "Background"}};
  return collection.remove(meta.name, compact(options), {.timeout = kTimeout});
}

// The set's own labels stay as they were, or the Deployment would let go of it.
void patch_its_pods(const MetadataPatch& patch, Json& spec) {
  for (const auto& [key, value] : patch.annotations) spec["template"]["metadata"]["annotations"][key] = value;
  Json& selector = spec["selector"];
  for (const auto& [key, value] : patch.labels) {
    spec["template"]["metadata"]["labels"][key] = value;
    if (selector["matchLabels"].contains(key)) selector["matchLabels"][key] = value;
    if (!selector.contains("matchExpressions")) continue;
    std::erase_if(selector["matchExpressions"].get_ref<Json::array_t&>(),
                  [&name = key](const Json& expression) { return expression.value("key", "") == name; });
  }
}

Request create_set(const Value& workload, const Value& pod_template, const std::string& name, const std::string& hash,
                   const Move& move, const MetadataPatch& patch = {}) {
  const ObjectMeta meta = ObjectMeta::of(workload);
  Json spec{{"replicas", move.replicas},
            {"minReadySeconds", count_in(workload["spec"]["minReadySeconds"])},
            {"selector", to_tree(workload["spec"]["selector"])},
            {"template", to_tree(pod_template)}};
  spec["selector"]["matchLabels"][std::string(kHashLabel)] = hash;
  spec["template"]["metadata"]["labels"][std::string(kHashLabel)] = hash;
  const Json owner{{"apiVersion", "apps/v1"}, {"kind", "Deployment"}, {"name", meta.name},
                   {"uid", meta.uid},         {"controller", true},   {"blockOwnerDeletion", true}};
  Json metadata{
      {"name", name}, {"labels", spec["template"]["metadata"]["labels"]}, {"ownerReferences", Json::array({owner})}};
  if (move.fences) metadata["labels"][std::string(kFenceLabel)] = "true";
  if (move.patches) metadata["labels"][std::string(kPatchedLabel)] = "true";
  patch_its_pods(patch, spec);
  return Collection(resources::kReplicaSets, meta.namespace_name)
      .create(compact(Json{{"metadata", metadata}, {"spec", spec}}), as_controller());
}

}  // namespace

Request write_status(const Rollout& rollout, const RolloutStatus& status) {
  const std::string patch = fmt::format(
      R"([{{"op":"add","path":"/metadata/resourceVersion","value":{}}},{{"op":"add","path":"/status","value":{}}}])",
      compact(Json(rollout.meta.resource_version)), status.to_json());
  return collection_of(rollout).patch(rollout.meta.name, PatchType::kJson, patch, as_controller("status"));
}

Request set_finalizer(const Rollout& rollout, bool is_wanted) {
  std::vector<std::string> finalizers = rollout.finalizers;
  std::erase_if(finalizers, [](const std::string& name) { return name == kFinalizer || name == kKruiseFinalizer; });
  if (is_wanted) finalizers.emplace_back(kFinalizer);
  return merge(rollout, {{"metadata", {{"finalizers", finalizers}}}});
}

Request adopt(const Workload& workload) { return merge(workload, entry("labels", kManagedLabel, "true")); }

Request probe(const Workload& workload) {
  const Json patch{{"spec", {{"template", entry("annotations", "inforce.dev/probe", workload.meta.resource_version)}}}};
  return collection_of(workload).patch(
      workload.meta.name, PatchType::kMerge, compact(patch),
      {.field_manager = kFieldManager, .is_dry_run = true, .timeout = kTimeout, .drops_warnings = true});
}

Request record_stable(const Workload& workload, const PodSet& stable) {
  Hold hold = *workload.hold;
  hold.stable = stable.meta.name;
  hold.later_stable = stable.fingerprint == hold.from ? "" : stable.fingerprint;
  return merge(workload, hold_entry(hold));
}

Request hand_back(const Workload& workload, bool lets_go) {
  Json patch = entry("annotations", kHoldAnnotation, nullptr);
  if (workload.hold) require_the_webhook(patch);
  if (lets_go) patch["metadata"]["labels"][std::string(kManagedLabel)] = nullptr;
  return merge(workload, std::move(patch));
}

Result<Request> restore_template(const Workload& workload, const Value& version, std::string_view field_manager) {
  if (!trouble_with(version).empty()) return fail("{} can't be read: {}", name_of(version), trouble_with(version));
  const std::string text = compact(to_tree(original_template_of(version)));
  if (text.size() > kLargestSavedTemplate)
    return fail("the template of {} is larger than {} KiB; apply it yourself", name_of(version),
                kLargestSavedTemplate >> 10);
  Json patch = entry("annotations", kRestoreAnnotation, text);
  require_the_webhook(patch);
  return merge(workload, std::move(patch), {.field_manager = field_manager, .timeout = kTimeout});
}

Request set_partition(const Workload& stateful_set, Count partition) {
  Hold hold = *stateful_set.hold;
  hold.partition = partition;
  return ask_for(stateful_set, hold);
}

Request pin_stable(const Workload& stateful_set, const PodSet& stable) {
  return merge(stateful_set, {{"status", {{"currentRevision", stable.meta.name}}}}, as_controller("status"));
}

Request nudge(const Workload& stateful_set) {
  Hold hold = *stateful_set.hold;
  hold.written_over = stateful_set.meta.resource_version;  // a write that changes nothing makes no event
  return ask_for(stateful_set, hold);
}

Request delete_pod(const Pod& pod) { return remove_as_seen(collection_of(pod), pod.meta); }

Request label_pod(const Pod& pod, const std::string& rollout_id, Count batch) {
  Json patch = entry("labels", kRolloutIdLabel, rollout_id);
  patch["metadata"]["labels"][std::string(kBatchLabel)] = std::to_string(batch);
  return merge(pod, std::move(patch));
}

Request carry_out(const Move& move) {
  const ObjectMeta& meta = move.set->meta;
  if (move.deletes) return remove_as_seen(collection_of(*move.set), meta);
  if (!move.set->desired_replicas) {
    // This costs the server less than a patch.
    const Json scale{
        {"metadata",
         {{"namespace", meta.namespace_name}, {"name", meta.name}, {"resourceVersion", meta.resource_version}}},
        {"spec", {{"replicas", move.replicas}}}};
    return collection_of(*move.set).replace(meta.name, compact(scale), as_controller("scale"));
  }
  Json patch = entry("annotations", kDesiredReplicas, nullptr);
  patch["spec"]["replicas"] = move.replicas;
  return merge(*move.set, std::move(patch));
}

Request set_fence(const PodSet& set, bool is_wanted) {
  return merge(set, entry("labels", kFenceLabel, is_wanted ? Json("true") : Json()));
}

Request save_stable(const Rollout& rollout, const Value& pod_template) {
  Json text = pod_template.is_set() ? Json(compact(to_tree(pod_template))) : Json();
  Json fingerprint = pod_template.is_set() ? Json(fingerprint_of(pod_template)) : Json();
  if (text.is_string() && text.get_ref<const std::string&>().size() > kLargestSavedTemplate) {
    text = nullptr;
    fingerprint = "too-large-" + fingerprint_of(pod_template);
  }
  Json patch = entry("annotations", kSavedStable, std::move(fingerprint));
  patch["metadata"]["annotations"][std::string(kSavedTemplate)] = std::move(text);
  return merge(rollout, std::move(patch));
}

Request create_canary(const Value& workload, const Move& move, const MetadataPatch& patch) {
  const Value& pod_template = workload["spec"]["template"];
  const std::string hash = move.patches ? patch.hash_for(fingerprint_of(pod_template)) : fingerprint_of(pod_template);
  return create_set(workload, pod_template, name_of(workload).substr(0, kLongestName - hash.size() - 1) + "-" + hash,
                    hash, move, patch);
}

// Under its old hash, it adopts the pods that an orphaning deletion has left.
Request create_stable(const Value& workload, const Value& pod_template, const Hold& hold, const std::string& name,
                      Count replicas) {
  return create_set(workload, pod_template, name, hold.stable.substr(hold.stable.rfind('-') + 1),
                    {.replicas = replicas});
}

std::string name_beside(const std::string& wanted, const PodSet& namesake) {
  const std::string suffix = "-" + namesake.meta.uid.substr(0, 5);
  return wanted.substr(0, kLongestName - suffix.size()) + suffix;
}

}  // namespace inforce::rollout
