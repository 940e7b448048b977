#include "areas/rollout/traffic/edits.h"

#include <nlohmann/json.hpp>

#include "areas/rollout/webhook/guard.h"
#include "base/document/json_text.h"
#include "base/document/json_tree.h"
#include "kube/api/object_meta.h"

namespace inforce::rollout {
namespace {

using Json = nlohmann::json;

constexpr RequestOptions kAsController{.field_manager = kControllerManager, .timeout = std::chrono::seconds(40)};

// With these, a tool would take our object for one that it has applied and must prune.
bool tells_who_applied_it(std::string_view key) {
  return std::ranges::any_of(std::array{"applyset.kubernetes.io/", "inforce.dev/", "kapp.k14s.io/"},
                             [&](const char* start) { return key.starts_with(start); });
}

bool has_all_of(const Value& stored, const Value& wanted) {
  if (wanted.kind == Value::Kind::kMap)
    return std::ranges::all_of(wanted.children, [&](const Value& part) { return has_all_of(stored[part.key], part); });
  return stored.text == wanted.text && std::ranges::equal(stored.children, wanted.children, &has_all_of);
}

}  // namespace

Request set_claims(const Resource& resource, const Value& object, const std::vector<Claim>& claims) {
  const ObjectMeta meta = ObjectMeta::of(object);
  const Json labels{{kRoutedLabel, claims.empty() ? Json() : Json(label_for(claims.front()))},
                    {kUnadmittedLabel, kUnadmitted}};
  const Json annotations{{kClaimsAnnotation, claims.empty() ? Json() : Json(annotation_for(claims))}};
  const Json metadata{{"resourceVersion", meta.resource_version}, {"labels", labels}, {"annotations", annotations}};
  return Collection(resource, meta.namespace_name)
      .patch(meta.name, PatchType::kMerge, compact(Json{{"metadata", metadata}}), kAsController);
}

Value made_after(const Resource& resource, const Value& owner, const std::string& name, const Claim& claim) {
  const ObjectMeta meta = ObjectMeta::of(owner);
  Json labels{{kRoutedLabel, label_for(claim)}};
  for (const Value& label : owner["metadata"]["labels"].children) {
    if (!tells_who_applied_it(label.key)) labels[label.key] = label.text;
  }
  // Not the Rollout: its deletion in the foreground would take this away while it still has requests.
  const Json reference{
      {"apiVersion", resource.api_version()}, {"kind", resource.kind}, {"name", meta.name}, {"uid", meta.uid}};
  return to_value(Json{{"metadata",
                        {{"namespace", meta.namespace_name},
                         {"name", name},
                         {"labels", labels},
                         {"annotations", {{kClaimsAnnotation, annotation_for({claim})}}},
                         {"ownerReferences", Json::array({reference})}}}});
}

bool is_as_wanted(const Value& stored, const Value& wanted) {
  return has_all_of(stored["spec"], wanted["spec"]) &&
         std::ranges::all_of(std::array{"labels", "annotations"}, [&](const char* key) {
           return has_all_of(stored["metadata"][key], wanted["metadata"][key]);
         });
}

Request put(const Resource& resource, const Stored& stored, const Value& wanted) {
  const Collection collection(resource, wanted["metadata"]["namespace"].text);
  Json body = to_tree(wanted);
  if (!stored) return collection.create(compact(body), kAsController);
  // Not a replacement, which would drop a Service's address and others' finalizers.
  Json patch = Json::array();
  const auto set = [&](const std::string& path, const Json& value) {
    patch.push_back({{"op", "add"}, {"path", path}, {"value", value}});
  };
  set("/metadata/resourceVersion", (*stored)["metadata"]["resourceVersion"].text);
  for (const char* key : {"labels", "annotations", "ownerReferences"})
    set(std::string("/metadata/") + key, body["metadata"][key]);
  for (const auto& [key, value] : body["spec"].items()) set("/spec/" + key, value);
  return collection.patch(name_of(wanted), PatchType::kJson, compact(patch), kAsController);
}

Request remove_own(const Resource& resource, const Value& stored) {
  const ObjectMeta meta = ObjectMeta::of(stored);
  return Collection(resource, meta.namespace_name)
      .remove(meta.name, compact(Json{{"preconditions", {{"uid", meta.uid}}}}), {.timeout = kAsController.timeout});
}

}  // namespace inforce::rollout
