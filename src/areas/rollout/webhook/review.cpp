#include "areas/rollout/webhook/review.h"

#include <nlohmann/json.hpp>

#include "areas/rollout/api/masks.h"
#include "areas/rollout/api/objects.h"
#include "areas/rollout/install/install.h"
#include "areas/rollout/webhook/guard.h"
#include "base/document/json_text.h"
#include "base/text.h"
#include "kube/api/object.h"

namespace inforce::rollout {
namespace {

using Json = nlohmann::json;

// The server never sees the user's strategy while it is held, and a wrong one would block the hand-back.
Status check_strategy(const Value& sent, const Strategy& saved) {
  const Field rolling = Field("", sent)["spec"]["strategy"]["rollingUpdate"];
  for (const Field& entry : TRY(rolling.entries())) TRY(read_int_or_percent(entry));
  if (saved.is_recreate) return {};
  if (saved.max_unavailable.is_percent && saved.max_unavailable.value > 100)
    return rolling["maxUnavailable"].error("must not be above 100%");
  if (saved.max_surge.value == 0 && saved.max_unavailable.value == 0)
    return rolling["maxUnavailable"].error("may not be 0 when maxSurge is 0");
  return {};
}

Result<std::string> review_deployment(const Value& request, bool is_from_controller) {
  const Value& sent = request["object"];
  if (!trouble_with(sent).empty() && !is_from_controller) {
    if (ObjectMeta::of(request["oldObject"]).is_deleted) return "[]";
    return fail("inforce can't read this Deployment, and so can't guard it: {}", trouble_with(sent));
  }
  const Guarded guarded = guard(request["oldObject"], sent, is_from_controller);
  if (guarded.hold) TRY(check_strategy(sent, guarded.hold->saved.strategy));
  if (guarded.hold && guarded.hold->saved.history_limit < 0)
    return fail("spec.revisionHistoryLimit: must not be negative");
  return patch_for(sent, guarded);
}

// Kruise's clients can't read a number or a truth value in quotes.
void unquote(const Value& node, const std::string& path, Json& patch) {
  const bool is_number = is_among(node.key, {"replicas", "duration", "failureThreshold"}) && parse_integer(node.text);
  const bool is_truth =
      is_among(node.key, {"disabled", "paused", "enableExtraWorkloadForCanary", "disableGenerateCanaryService"}) &&
      (node.is_true() || node.is_false());
  if (node.kind == Value::Kind::kString && (is_number || is_truth))
    patch.push_back(
        {{"op", "add"}, {"path", path}, {"value", is_number ? Json(count_in(node)) : Json(node.is_true())}});
  // These may hold keys of any length, so long as nothing is in them.
  if (is_blank(node)) return;
  for (const Value& child : node.children) {
    const auto index = &child - node.children.data();
    unquote(child, path + "/" + (node.kind == Value::Kind::kList ? std::to_string(index) : child.key), patch);
  }
}

Result<std::string> review_rollout(const Value& request) {
  const Value& sent = request["object"];
  const Value& stored = request["oldObject"];
  const auto spec = Rollout::read(sent).spec;
  // One that is stored must stay open to a change of its finalizers, and to being disabled.
  const bool is_no_worse = stored.is_set() && !Rollout::read(stored).spec &&
                           to_json(sent["spec"]["strategy"]) == to_json(stored["spec"]["strategy"]);
  if (!spec && !is_no_worse && !ObjectMeta::of(stored).is_deleted) return tl::unexpected(spec.error());
  if (stored["status"]["phase"].text == name_of(Phase::kProgressing) &&
      workload_named_by(sent) != workload_named_by(stored))
    return fail("spec.workloadRef: can't be changed in mid-release");
  Json patch = Json::array();
  if (spec) unquote(sent["spec"], "/spec", patch);
  return compact(patch);
}

Result<std::string> patch_or_refusal(const Value& request, const std::string& controllers_user) {
  const std::string& kind = request["kind"]["kind"].text;
  if (kind == "Deployment")
    return review_deployment(request, request["userInfo"]["username"].text == controllers_user &&
                                          request["options"]["fieldManager"].text == kControllerManager);
  if (kind == "ReplicaSet") return patch_for_fenced(request["oldObject"], request["object"]);
  if (kind == "Rollout") return review_rollout(request);
  return fail(
      "inforce has taken this CRD over, and every Rollout would go with it; to delete it all the same, first remove "
      "its label {}",
      kTakenOverLabel);
}

}  // namespace

Mask review_mask() {
  Mask request{.key = "request", .fields = {workload_mask().under("object"), workload_mask().under("oldObject")}};
  request.keep({"uid"});
  request.keep({"kind", "kind"});
  request.keep({"userInfo", "username"});
  request.keep({"options", "fieldManager"});
  return {.fields = {std::move(request)}};
}

Result<Review> review(std::string text, const std::string& controllers_user) {
  const Value envelope = TRY(parse_listed(JsonView(text)));
  const Value& request = envelope["request"];
  if (request["uid"].text.empty()) return fail("this is no AdmissionReview");
  const auto patch = patch_or_refusal(request, controllers_user);
  Json response{{"uid", request["uid"].text}, {"allowed", patch.has_value()}};
  if (!patch) response["status"] = {{"code", 400}, {"message", patch.error().message}};
  if (patch && *patch != "[]") response.update({{"patchType", "JSONPatch"}, {"patch", base64_encode(*patch)}});
  if (patch && *patch != "[]" && request["kind"]["kind"].text == "ReplicaSet")
    response["warnings"] = Json::array({"inforce keeps this ReplicaSet from growing, as its version is not released"});
  const Json reply{{"apiVersion", "admission.k8s.io/v1"}, {"kind", "AdmissionReview"}, {"response", response}};
  return Review{compact(reply), patch.has_value()};
}

}  // namespace inforce::rollout
