#include "rollout/writes.h"

#include <nlohmann/json.hpp>

#include "api/object.h"
#include "rollout/fingerprint.h"
#include "rollout/guard.h"
#include "rollout/paths.h"

namespace inforce::rollout {
namespace {

using Json = nlohmann::json;

constexpr Duration kTimeout = std::chrono::seconds(40);
constexpr std::size_t kLongestName = 253;
// An object's annotations may have 256 KiB together.
constexpr std::size_t kLargestSavedTemplate = std::size_t{128} << 10;

std::string as_controller(const std::string& path) {
  return fmt::format("{}?fieldManager={}", path, kControllerManager);
}

template <class Object>
Request merge(const Object& object, Json patch) {
  patch["metadata"]["resourceVersion"] = object.meta.version;
  return {.method = "PATCH",
          .target = as_controller(path_of(object)),
          .body = patch.dump(),
          .content_type = "application/merge-patch+json",
          .timeout = kTimeout};
}

Json entry(const char* map, std::string_view key, Json value) {
  return {{"metadata", {{map, {{std::string(key), std::move(value)}}}}}};
}

Request create_set(const Node& deployment, const Node& pod_template, const std::string& name, const std::string& hash,
                   const Move& move) {
  const Meta meta = Meta::of(deployment);
  Json spec{{"replicas", move.replicas},
            {"minReadySeconds", count_in(deployment["spec"]["minReadySeconds"])},
            {"selector", Json::parse(to_json(deployment["spec"]["selector"]))},
            {"template", Json::parse(to_json(pod_template))}};
  spec["selector"]["matchLabels"][std::string(kHashLabel)] = hash;
  spec["template"]["metadata"]["labels"][std::string(kHashLabel)] = hash;
  const Json owner{{"apiVersion", "apps/v1"}, {"kind", "Deployment"}, {"name", meta.name},
                   {"uid", meta.uid},         {"controller", true},   {"blockOwnerDeletion", true}};
  Json metadata{
      {"name", name}, {"labels", spec["template"]["metadata"]["labels"]}, {"ownerReferences", Json::array({owner})}};
  if (move.fences) metadata["labels"][std::string(kFenceLabel)] = "true";
  return {.method = "POST",
          .target = as_controller(replica_sets_in(meta.namespace_name)),
          .body = Json{{"metadata", metadata}, {"spec", spec}}.dump(),
          .timeout = kTimeout};
}

}  // namespace

Request write_status(const Rollout& rollout, const Progress& status) {
  return {
      .method = "PATCH",
      .target = as_controller(path_of(rollout) + "/status"),
      .body = fmt::format(
          R"([{{"op":"add","path":"/metadata/resourceVersion","value":{}}},{{"op":"add","path":"/status","value":{}}}])",
          Json(rollout.meta.version).dump(), status.to_json()),
      .content_type = "application/json-patch+json",
      .timeout = kTimeout};
}

Request set_finalizer(const Rollout& rollout, bool is_wanted) {
  std::vector<std::string> finalizers = rollout.finalizers;
  std::erase_if(finalizers, [](const std::string& name) { return name == kFinalizer || name == kKruiseFinalizer; });
  if (is_wanted) finalizers.emplace_back(kFinalizer);
  return merge(rollout, {{"metadata", {{"finalizers", finalizers}}}});
}

Request adopt(const Deployment& deployment) { return merge(deployment, entry("labels", kManagedLabel, "true")); }

Request probe(const Deployment& deployment) {
  const Json patch{{"spec", {{"template", entry("annotations", "inforce.dev/probe", deployment.meta.version)}}}};
  return {.method = "PATCH",
          .target = path_of(deployment) + "?dryRun=All&fieldManager=inforce",
          .body = patch.dump(),
          .content_type = "application/merge-patch+json",
          .timeout = kTimeout};
}

Request record_stable(const Deployment& deployment, const ReplicaSet& stable) {
  Hold hold = *deployment.hold;
  hold.stable = stable.meta.name;
  hold.later_stable = stable.fingerprint == hold.from ? "" : stable.fingerprint;
  return merge(deployment, entry("annotations", kHoldAnnotation, hold.annotation()));
}

Request hand_back(const Deployment& deployment, bool lets_go) {
  Json patch = entry("annotations", kHoldAnnotation, nullptr);
  if (deployment.hold) patch["metadata"]["labels"][std::string(kUnadmittedLabel)] = "the inforce webhook was not asked";
  if (lets_go) patch["metadata"]["labels"][std::string(kManagedLabel)] = nullptr;
  return merge(deployment, std::move(patch));
}

Request carry_out(const Move& move) {
  const Meta& meta = move.set->meta;
  if (move.deletes) {
    const Json options{{"preconditions", {{"uid", meta.uid}, {"resourceVersion", meta.version}}},
                       {"propagationPolicy", "Background"}};
    return {.method = "DELETE", .target = path_of(*move.set), .body = options.dump(), .timeout = kTimeout};
  }
  if (!move.set->desired_replicas) {
    // This costs the server less than a patch.
    const Json scale{
        {"metadata", {{"namespace", meta.namespace_name}, {"name", meta.name}, {"resourceVersion", meta.version}}},
        {"spec", {{"replicas", move.replicas}}}};
    return {.method = "PUT",
            .target = as_controller(path_of(*move.set) + "/scale"),
            .body = scale.dump(),
            .timeout = kTimeout};
  }
  Json patch = entry("annotations", kDesiredReplicas, nullptr);
  patch["spec"]["replicas"] = move.replicas;
  return merge(*move.set, std::move(patch));
}

Request set_fence(const ReplicaSet& set, bool is_wanted) {
  return merge(set, entry("labels", kFenceLabel, is_wanted ? Json("true") : Json()));
}

Request save_stable(const Rollout& rollout, const Node& pod_template) {
  Json text = pod_template.is_set() ? Json(Json::parse(to_json(pod_template)).dump()) : Json();
  Json fingerprint = pod_template.is_set() ? Json(fingerprint_of(pod_template)) : Json();
  if (text.is_string() && text.get_ref<const std::string&>().size() > kLargestSavedTemplate) {
    text = nullptr;
    fingerprint = "too-large-" + fingerprint_of(pod_template);
  }
  Json patch = entry("annotations", kSavedStable, std::move(fingerprint));
  patch["metadata"]["annotations"][std::string(kSavedTemplate)] = std::move(text);
  return merge(rollout, std::move(patch));
}

Request create_canary(const Node& deployment, const Move& move) {
  const Node& pod_template = deployment["spec"]["template"];
  const std::string hash = fingerprint_of(pod_template);
  return create_set(deployment, pod_template,
                    name_of(deployment).substr(0, kLongestName - hash.size() - 1) + "-" + hash, hash, move);
}

// Under its old hash, it adopts the pods that an orphaning deletion has left.
Request create_stable(const Node& deployment, const Node& pod_template, const Hold& hold, const std::string& name,
                      Count replicas) {
  return create_set(deployment, pod_template, name, hold.stable.substr(hold.stable.rfind('-') + 1),
                    {.replicas = replicas});
}

std::string name_beside(const std::string& wanted, const ReplicaSet& namesake) {
  const std::string suffix = "-" + namesake.meta.uid.substr(0, 5);
  return wanted.substr(0, kLongestName - suffix.size()) + suffix;
}

}  // namespace inforce::rollout
