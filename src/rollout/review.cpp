#include "rollout/review.h"

#include <nlohmann/json.hpp>

#include "api/object.h"
#include "base/text.h"
#include "rollout/guard.h"
#include "rollout/install.h"
#include "rollout/objects.h"

namespace inforce::rollout {
namespace {

using Json = nlohmann::json;

// The server never sees the user's strategy while it is held, and a wrong one would block the hand-back.
Status check_strategy(const Node& sent, const Strategy& saved) {
  const Field rolling = Field("", sent)["spec"]["strategy"]["rollingUpdate"];
  for (const Field& entry : TRY(rolling.entries())) TRY(read_amount(entry));
  if (saved.is_recreate) return {};
  if (saved.max_unavailable.is_percent && saved.max_unavailable.value > 100)
    return rolling["maxUnavailable"].error("must not be above 100%");
  if (saved.max_surge.value == 0 && saved.max_unavailable.value == 0)
    return rolling["maxUnavailable"].error("may not be 0 when maxSurge is 0");
  return {};
}

Result<std::string> review_deployment(const Node& request) {
  const Node& sent = request["object"];
  const Guarded guarded =
      guard(request["oldObject"], sent, request["options"]["fieldManager"].text == kControllerManager);
  if (guarded.hold) TRY(check_strategy(sent, guarded.hold->saved.strategy));
  if (guarded.hold && guarded.hold->saved.history_limit < 0)
    return fail("spec.revisionHistoryLimit: must not be negative");
  return patch_for(sent, guarded);
}

// Kruise's clients can't read a number or a truth value in quotes.
void unquote(const Node& node, const std::string& path, Json& patch) {
  const bool is_number = is_among(node.key, {"replicas", "duration", "failureThreshold"}) && parse_integer(node.text);
  const bool is_truth = node.key != "name" && is_among(node.text, {"true", "false"});
  if (node.kind == Node::Kind::kString && (is_number || is_truth))
    patch.push_back(
        {{"op", "add"}, {"path", path}, {"value", is_number ? Json(count_in(node)) : Json(node.text == "true")}});
  for (const Node& child : node.children) {
    const auto index = &child - node.children.data();
    unquote(child, path + "/" + (node.kind == Node::Kind::kList ? std::to_string(index) : child.key), patch);
  }
}

Result<std::string> review_rollout(const Node& request) {
  const Node& sent = request["object"];
  const Node& stored = request["oldObject"];
  const auto spec = read_spec(Field("", sent));
  // One that is stored must stay open to a change of its finalizers, and to being disabled.
  const bool is_no_worse = stored.is_set() && !read_spec(Field("", stored)) &&
                           to_json(sent["spec"]["strategy"]) == to_json(stored["spec"]["strategy"]);
  if (!spec && !is_no_worse) return tl::unexpected(spec.error());
  if (stored["status"]["phase"].text == name_of(Phase::kProgressing) &&
      deployment_named_by(sent) != deployment_named_by(stored))
    return fail("spec.workloadRef: can't be changed in mid-release");
  Json patch = Json::array();
  if (spec) unquote(sent["spec"], "/spec", patch);
  return patch.dump();
}

Result<std::string> patch_or_refusal(const Node& request) {
  const std::string& kind = request["kind"]["kind"].text;
  if (kind == "Deployment") return review_deployment(request);
  if (kind == "Rollout") return review_rollout(request);
  return fail(
      "inforce has taken this CRD over, and every Rollout would go with it; to delete it all the same, first remove "
      "its label {}",
      kTakenOverLabel);
}

}  // namespace

Result<Review> review(std::string text) {
  const Node envelope = TRY(parse_object(std::move(text)));
  const Node& request = envelope["request"];
  if (request["uid"].text.empty()) return fail("this is no AdmissionReview");
  const auto patch = patch_or_refusal(request);
  Json response{{"uid", request["uid"].text}, {"allowed", patch.has_value()}};
  if (!patch) response["status"] = {{"code", 400}, {"message", patch.error().message}};
  if (patch && *patch != "[]") response.update({{"patchType", "JSONPatch"}, {"patch", base64_encode(*patch)}});
  const Json reply{{"apiVersion", "admission.k8s.io/v1"}, {"kind", "AdmissionReview"}, {"response", response}};
  return Review{reply.dump(-1, ' ', false, Json::error_handler_t::replace), patch.has_value()};
}

}  // namespace inforce::rollout
