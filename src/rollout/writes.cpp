#include "rollout/writes.h"

#include <nlohmann/json.hpp>

#include "rollout/fingerprint.h"
#include "rollout/guard.h"
#include "rollout/paths.h"

namespace inforce::rollout {
namespace {

using Json = nlohmann::json;

constexpr Duration kTimeout = std::chrono::seconds(40);
constexpr std::size_t kLongestName = 253;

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

Request create_canary(const Node& deployment, Count replicas) {
  const Meta meta = Meta::of(deployment);
  const std::string hash = fingerprint_of(deployment["spec"]["template"]);
  const Json given = Json::parse(to_json(deployment["spec"]));
  Json spec{{"replicas", replicas},
            {"minReadySeconds", given.value("minReadySeconds", 0)},
            {"selector", given.at("selector")},
            {"template", given.at("template")}};
  spec["selector"]["matchLabels"][std::string(kHashLabel)] = hash;
  Json& labels = spec["template"]["metadata"]["labels"];
  labels[std::string(kHashLabel)] = hash;
  const Json owner{{"apiVersion", "apps/v1"}, {"kind", "Deployment"}, {"name", meta.name},
                   {"uid", meta.uid},         {"controller", true},   {"blockOwnerDeletion", true}};
  const Json metadata{{"name", meta.name.substr(0, kLongestName - hash.size() - 1) + "-" + hash},
                      {"labels", labels},
                      {"ownerReferences", Json::array({owner})}};
  return {.method = "POST",
          .target = as_controller(replica_sets_in(meta.namespace_name)),
          .body = Json{{"metadata", metadata}, {"spec", spec}}.dump(),
          .timeout = kTimeout};
}

}  // namespace inforce::rollout
