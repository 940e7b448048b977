#include "areas/rollout/webhook/conversion.h"

#include <nlohmann/json.hpp>

#include "areas/rollout/api/spec.h"
#include "base/document/json_text.h"
#include "base/document/json_tree.h"
#include "base/text.h"
#include "kube/api/object.h"

namespace inforce::rollout {
namespace {

constexpr std::string_view kExtraField = "enableExtraWorkloadForCanary";

// Null if it has none.
Value* canary_of(Value& rollout) {
  if (rollout["spec"]["strategy"]["canary"].kind != Value::Kind::kMap) return nullptr;
  return &rollout.ensure("spec").ensure("strategy").ensure("canary");
}

void to_beta(Value& rollout) {
  if (const Value reference = rollout["spec"]["objectRef"]["workloadRef"]; reference.is_set())
    rollout.ensure("spec").set("workloadRef", reference);
  if (rollout["spec"].is_set()) {
    for (const char* key : {"objectRef", "rolloutID"}) rollout.ensure("spec").erase(key);
  }
  Value* canary = canary_of(rollout);
  if (canary == nullptr) return;
  canary->set(kExtraField, Value{.kind = Value::Kind::kBool, .text = has_extra_style(rollout) ? "true" : "false"});
  if (!(*canary)["steps"].is_set()) return;
  for (Value& step : canary->ensure("steps").children) {
    if (!step["weight"].is_set()) continue;
    const std::string share = step["weight"].text + "%";
    step.erase("weight");
    step.set("traffic", share);
    if (!step["replicas"].is_set()) step.set("replicas", share);
  }
}

void to_alpha(Value& rollout) {
  if (const Value reference = rollout["spec"]["workloadRef"]; reference.is_set()) {
    rollout.ensure("spec").erase("workloadRef");
    rollout.ensure("spec").ensure("objectRef").set("workloadRef", reference);
  }
  if (canary_of(rollout) == nullptr) return;
  if (const bool is_extra = (*canary_of(rollout))[kExtraField].is_true(); is_extra != has_extra_style(rollout))
    rollout.ensure("metadata").ensure("annotations").set(kStyleAnnotation, is_extra ? "canary" : "partition");
  Value& canary = *canary_of(rollout);
  canary.erase(kExtraField);
  if (!canary["steps"].is_set()) return;
  for (Value& step : canary.ensure("steps").children) {
    const auto share = IntOrPercent::parse(step["traffic"].text);
    if (!share) continue;
    // Most manifests give a weight alone, and should read back as they were written.
    if (step["replicas"].text == step["traffic"].text) step.erase("replicas");
    step.erase("traffic");
    step.set_number("weight", share->value);
  }
}

}  // namespace

Mask conversion_mask() {
  Mask mask = Mask::of_identity();
  mask.keep({}, {"apiVersion", "kind"});
  // One that can't be converted fails every list, so there is room for whatever admission lets in.
  mask.keep({"metadata", "labels"}).room = Room::kLarge;
  mask.keep({"spec"}).room = Room::kLarge;
  mask.keep({"metadata", "annotations"}).room = Room::kWhole;
  mask.keep({"status"}).room = Room::kExpendable;
  return mask;
}

Value converted(Value rollout, std::string_view api_version) {
  if (rollout["apiVersion"].text == api_version) return rollout;
  api_version == kAlphaVersion ? to_alpha(rollout) : to_beta(rollout);
  rollout.ensure("metadata").kind = Value::Kind::kMap;  // the server insists on it, even where it has sent none
  rollout.set("apiVersion", std::string(api_version));
  return rollout;
}

Result<std::string> convert(std::string text) {
  using Json = nlohmann::json;
  const Value envelope = TRY(parse_listed(JsonView(text)));
  const Value& request = envelope["request"];
  const std::string& version = request["desiredAPIVersion"].text;
  if (request["uid"].text.empty() || (version != kAlphaVersion && version != kApiVersion))
    return fail("this is no ConversionReview of Rollouts");
  Json response{{"uid", request["uid"].text}, {"result", {{"status", "Success"}}}, {"convertedObjects", Json::array()}};
  for (const Value& object : request["objects"].children) {
    // A part of it was dropped on the way here.
    if (const std::string& trouble = trouble_with(object) + trouble_with(envelope); !trouble.empty()) {
      response["result"] = {{"status", "Failed"},
                            {"message", fmt::format("rollout {}/{} can be had only as v1beta1: {}",
                                                    object["metadata"]["namespace"].text, name_of(object), trouble)}};
      break;
    }
    response["convertedObjects"].push_back(to_tree(converted(object, version)));
  }
  return compact(Json{{"apiVersion", "apiextensions.k8s.io/v1"}, {"kind", "ConversionReview"}, {"response", response}});
}

}  // namespace inforce::rollout
