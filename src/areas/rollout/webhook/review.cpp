#include "areas/rollout/webhook/review.h"

#include <nlohmann/json.hpp>

#include "areas/rollout/analysis/spec.h"
#include "areas/rollout/api/fingerprint.h"
#include "areas/rollout/api/masks.h"
#include "areas/rollout/api/objects.h"
#include "areas/rollout/install/install.h"
#include "areas/rollout/webhook/conversion.h"
#include "areas/rollout/webhook/guard.h"
#include "areas/rollout/webhook/routing_guard.h"
#include "base/document/json_text.h"
#include "base/text.h"
#include "kube/api/object.h"

namespace inforce::rollout {
namespace {

using Json = nlohmann::json;

struct Answer {
  std::string patch = "[]";
  std::vector<std::string> warnings;
};

// The server never sees the user's strategy while it is held, and a wrong one would block the hand-back.
Status check_saved(const Value& sent, const Hold& hold) {
  const Field rolling =
      Field("", sent)["spec"][hold.kind == Kind::kDeployment ? "strategy" : "updateStrategy"]["rollingUpdate"];
  for (const Field& entry : TRY(rolling.entries())) TRY(read_int_or_percent(entry));
  if (hold.saved.history_limit < 0) return fail("spec.revisionHistoryLimit: must not be negative");
  const Strategy& saved = hold.saved.strategy;
  if (saved.is_recreate || hold.saved.is_on_delete) return {};
  if (saved.max_unavailable.is_percent && saved.max_unavailable.value > 100)
    return rolling["maxUnavailable"].error("must not be above 100%");
  if (saved.max_surge.value == 0 && saved.max_unavailable.value == 0)
    return rolling["maxUnavailable"].error("may not be 0 when maxSurge is 0");
  if (hold.kind != Kind::kDaemonSet) return {};
  if (saved.max_surge.is_percent && saved.max_surge.value > 100)
    return rolling["maxSurge"].error("must not be above 100%");
  if (saved.max_surge.value > 0 && saved.max_unavailable.value > 0)
    return rolling["maxSurge"].error("may not be set when maxUnavailable is not 0");
  return {};
}

Result<Answer> review_workload(Kind kind, const Value& stored, Value sent, bool is_from_controller) {
  if (!trouble_with(sent).empty() && !is_from_controller) {
    if (ObjectMeta::of(stored).is_deleted) return Answer{};
    return fail("inforce can't read this {}, and so can't guard it: {}", name_of(kind), trouble_with(sent));
  }
  const Field annotations = Field("", sent)["metadata"]["annotations"];
  const std::string& deadline = sent["metadata"]["annotations"][kDeadlineAnnotation].text;
  if (deadline != stored["metadata"]["annotations"][kDeadlineAnnotation].text && !deadline.empty() &&
      !deadline_in(deadline))
    return annotations[kDeadlineAnnotation].error("must be a whole number of seconds from 1");
  if (const Field text = annotations[kRestoreAnnotation]; text.is_set()) {
    auto pod_template = parse_object(text.node()->text);
    if (!pod_template) return text.error("must be a pod template, as JSON");
    sent.ensure("spec").set("template", std::move(*pod_template));
  }
  const Guarded guarded = guard(kind, stored, sent, is_from_controller);
  if (guarded.hold) TRY(check_saved(sent, *guarded.hold));
  Answer answer{patch_for(sent, guarded)};
  if (!guarded.holds_it_back) return answer;
  const bool is_held_already =
      Hold::of(kind, stored) && fingerprint_of(template_of(stored)) == fingerprint_of(template_of(sent));
  answer.warnings.push_back(fmt::format(
      "inforce {}: inforce rollout promote -n {} {}/{}",
      is_held_already
          ? "holds the release of this template, which may have been aborted; to give it to every pod all the same"
          : "starts a release of this template; to skip its steps",
      stored["metadata"]["namespace"].text, lowercase(name_of(kind)), name_of(stored)));
  return answer;
}

// Kruise's clients can't read a number or a truth value in quotes.
void unquote(const Value& node, const std::string& path, Json& patch) {
  const bool is_number =
      is_among(node.key, {"replicas", "duration", "failureThreshold", "weight", "gracePeriodSeconds"}) &&
      parse_integer(node.text);
  const bool is_truth =
      is_among(node.key, {"disabled", "paused", "enableExtraWorkloadForCanary", "disableGenerateCanaryService"}) &&
      (node.is_true() || node.is_false());
  if (node.kind == Value::Kind::kString && (is_number || is_truth))
    patch.push_back(
        {{"op", "add"}, {"path", path}, {"value", is_number ? Json(count_in(node)) : Json(node.is_true())}});
  // These may hold any key.
  if (is_blank(node) || node.key == "patchPodTemplateMetadata") return;
  for (const Value& child : node.children) {
    const auto index = &child - node.children.data();
    unquote(child, path + "/" + (node.kind == Value::Kind::kList ? std::to_string(index) : child.key), patch);
  }
}

// A slip in a name can be mended for as long as no request has been routed by it.
Status check_routing_may_change(const Rollout& before, const Spec& spec) {
  if (spec.is_blue_green != before.spec->is_blue_green)
    return fail("spec.strategy: its style can't be changed in mid-release");
  const auto& routing = before.spec->routing;
  const bool is_in_use = before.status.canaries > 0 || (before.status.traffic && before.status.traffic->weight);
  if (!routing || !is_in_use || (spec.routing && spec.routing->names_the_same(*routing))) return {};
  return fail("trafficRoutings: can't name other objects while the release has canaries; abort it first");
}

Result<Answer> review_routed(const std::string& kind, const Value& stored, const Value& sent, bool is_from_controller) {
  if (ObjectMeta::of(stored).is_deleted && !is_from_controller) return Answer{};
  std::vector<Claim> claims = claims_on(is_from_controller ? sent : stored);
  // A copy under another name is in no release.
  std::erase_if(claims, [&](const Claim& claim) {
    return kind == resources::kServices.kind && !is_named_as_claimed(resources::kServices, name_of(stored), claim);
  });
  return Answer{TRY(patch_for_claims(kind, stored, sent, claims))};
}

Result<Answer> review_analysis(const Value& stored, const Value& sent) {
  if (!trouble_with(sent).empty()) return fail("inforce can't read this Analysis: {}", trouble_with(sent));
  if (!stored.is_set() || to_json(stored["spec"]) != to_json(sent["spec"])) TRY(read_analysis(Field("", sent)));
  return Answer{};
}

Result<Answer> review_rollout(const Value& request) {
  const Value& sent = request["object"];
  const Value& stored = request["oldObject"];
  const Rollout rollout = Rollout::read(sent);
  const Rollout before = Rollout::read(stored);
  const auto& spec = rollout.spec;
  // One that is stored must stay open to a change of its finalizers, and to being disabled.
  const bool is_no_worse =
      stored.is_set() && !before.spec && to_json(sent["spec"]["strategy"]) == to_json(stored["spec"]["strategy"]);
  if (!spec && !is_no_worse && !ObjectMeta::of(stored).is_deleted) return tl::unexpected(spec.error());
  if (before.status.phase == Phase::kProgressing) {
    if (rollout.workload_key() != before.workload_key())
      return fail("spec.workloadRef: can't be changed in mid-release");
    if (spec && before.spec && spec->is_extra != before.spec->is_extra)
      return fail("whether there is an extra canary workload can't be changed in mid-release");
    if (spec && before.spec) TRY(check_routing_may_change(before, *spec));
  }
  if (!spec) return Answer{};
  Json patch = Json::array();
  unquote(sent["spec"], "/spec", patch);
  const bool are_notes_new = !before.spec || before.spec->notes != spec->notes;
  return Answer{compact(patch), are_notes_new ? spec->notes : std::vector<std::string>()};
}

Result<Answer> answer_to(const Value& request, const std::string& controllers_user) {
  const std::string& kind = request["kind"]["kind"].text;
  const Value& stored = request["oldObject"];
  const Value& sent = request["object"];
  const bool is_from_controller = request["userInfo"]["username"].text == controllers_user &&
                                  request["options"]["fieldManager"].text == kControllerManager;
  if (request["subResource"].text == "status")
    return is_from_controller ? Answer{} : Answer{patch_for_status(stored, sent)};
  if (const auto workload = kind_named(kind)) return review_workload(*workload, stored, sent, is_from_controller);
  if (kind == "ReplicaSet") {
    Answer answer{patch_for_fenced(stored, sent)};
    if (answer.patch != "[]")
      answer.warnings.emplace_back("inforce keeps this ReplicaSet from growing, as its version is not released");
    return answer;
  }
  if (kind == "Rollout") return review_rollout(request);
  if (kind == kAnalyses.kind) return review_analysis(stored, sent);
  if (kind == resources::kServices.kind || kind == resources::kHttpRoutes.kind)
    return review_routed(kind, stored, sent, is_from_controller);
  return fail(
      "inforce has taken this CRD over, and every Rollout would go with it; to delete it all the same, first remove "
      "its label {}",
      kTakenOverLabel);
}

}  // namespace

Mask review_mask() {
  Mask object = workload_mask();
  object.keep({"spec"}, {"prometheus", "interval", "warmUp", "timeout", "observeSplit"});
  for (const char* key : {"rules", "metrics"}) object.keep({"spec", key}).room = Room::kLarge;
  for (const std::string_view key : {kClaimsAnnotation, kOwnRulesAnnotation})
    object.keep({"metadata", "annotations", std::string(key)}).room = Room::kLarge;
  Mask request{.key = "request", .fields = {object.under("object"), object.under("oldObject")}};
  request.fields.push_back(conversion_mask().under("objects"));
  request.keep({"object", "metadata", "annotations", std::string(kRestoreAnnotation)}).room = Room::kLarge;
  request.keep({}, {"uid", "subResource", "desiredAPIVersion"});
  request.keep({"kind", "kind"});
  request.keep({"userInfo", "username"});
  request.keep({"options", "fieldManager"});
  return {.fields = {std::move(request)}};
}

Result<Review> review(std::string text, const std::string& controllers_user) {
  const Value envelope = TRY(parse_listed(JsonView(text)));
  const Value& request = envelope["request"];
  if (request["uid"].text.empty()) return fail("this is no AdmissionReview");
  const auto answer = answer_to(request, controllers_user);
  Json response{{"uid", request["uid"].text}, {"allowed", answer.has_value()}};
  if (!answer) response["status"] = {{"code", 400}, {"message", answer.error().message}};
  if (answer && answer->patch != "[]")
    response.update({{"patchType", "JSONPatch"}, {"patch", base64_encode(answer->patch)}});
  if (answer && !answer->warnings.empty()) response["warnings"] = answer->warnings;
  const Json reply{{"apiVersion", "admission.k8s.io/v1"}, {"kind", "AdmissionReview"}, {"response", response}};
  return Review{compact(reply), answer.has_value()};
}

}  // namespace inforce::rollout
