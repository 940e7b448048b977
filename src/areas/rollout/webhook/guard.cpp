#include "areas/rollout/webhook/guard.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "areas/rollout/api/fingerprint.h"
#include "areas/rollout/api/objects.h"
#include "areas/rollout/webhook/metadata_patch.h"
#include "base/document/json_text.h"
#include "base/document/json_tree.h"

namespace inforce::rollout {
namespace {

using Json = nlohmann::json;

bool has_label(const Value& object) { return object["metadata"]["labels"][kManagedLabel].text == "true"; }

}  // namespace

void take_wishes(Hold& hold, const Value& spec, Count stored_partition) {
  UsersValues& saved = hold.saved;
  const UsersValues sent = UsersValues::of(hold.kind, spec);
  if (hold.kind == Kind::kStatefulSet) {
    const bool is_ours = !sent.is_on_delete && (sent.partition == stored_partition ||
                                                sent.partition == hold.partition || sent.partition == kClosedPartition);
    if (!is_ours) saved = sent;
    if (!saved.is_on_delete) saved.strategy.take(spec["updateStrategy"]["rollingUpdate"]);
    return;
  }
  if (!sent.strategy.is_recreate && !sent.is_on_delete) saved.strategy = sent.strategy;
  saved.is_on_delete = saved.is_on_delete && sent.is_on_delete;
  if (!saved.strategy.is_recreate && !saved.is_on_delete)
    saved.strategy.take(spec[hold.kind == Kind::kDeployment ? "strategy" : "updateStrategy"]["rollingUpdate"]);
  if (sent.history_limit != kEndlessHistory) saved.history_limit = sent.history_limit;
  saved.is_paused = saved.is_paused && sent.is_paused;
}

Guarded guard(Kind kind, const Value& stored, const Value& sent, bool claims_to_be_the_controller) {
  const Value& metadata = stored["metadata"];
  const std::string& version = metadata["resourceVersion"].text;
  const auto before = Hold::of(kind, stored);
  const UsersValues was = UsersValues::of(kind, stored["spec"]);
  const UsersValues asked = UsersValues::of(kind, sent["spec"]);
  const std::string old_template = fingerprint_of(stored["spec"]["template"]);
  const std::string new_template = fingerprint_of(sent["spec"]["template"]);
  const bool changes_template = old_template != new_template;
  // The controller may share its user with a person, so a new template is never taken for its word.
  const bool is_from_controller = claims_to_be_the_controller && !changes_template;
  // It asks for a partition in the annotation alone.
  const auto claimed = is_from_controller && before ? Hold::noted_on(kind, sent) : Hold::of(kind, sent);

  // A label that was copied in with a manifest means nothing until the controller has set it.
  Guarded result{.kind = kind, .is_managed = is_from_controller ? has_label(sent) : has_label(stored) || before};
  const bool is_handed_back = is_from_controller && !claimed;
  if (!result.is_managed || (before && is_handed_back)) {
    if (before || claimed) result.restored = before ? before->saved : was;
    return result;
  }

  const bool is_resumed = was.is_paused && !asked.is_paused;
  // Anyone can make it look so, and so only the user's own values are taken from it.
  const bool is_second_call = claimed && claimed->written_over == version;
  if (claimed && is_from_controller) {
    result.hold = claimed;
  } else if (before) {
    result.hold = before;
  } else if (changes_template || is_resumed || is_second_call) {
    result.hold = {
        .id = fmt::format("{}-{}", metadata["uid"].text.substr(0, Hold::kUidLength), metadata["generation"].text),
        .generation = count_in(metadata["generation"]),
        .from = old_template,
        // A copy that was taken in an earlier release still shows that hold.
        .saved = claimed ? was : asked,
        .was_empty = kind != Kind::kDaemonSet && count_in(stored["spec"]["replicas"]) == 0,
        .kind = kind};
  } else {
    if (claimed) result.restored = was;
    return result;
  }
  Hold& hold = *result.hold;
  if (is_second_call) hold.saved = claimed->saved;
  take_wishes(hold, sent["spec"], before ? before->partition : kClosedPartition);
  const bool is_restored = sent["metadata"]["annotations"][kRestoreAnnotation].is_set() ||
                           (is_second_call && claimed->restored == new_template);
  if (changes_template) hold.restored = is_restored ? new_template : "";
  const bool is_scaled = stored["spec"]["replicas"].text != sent["spec"]["replicas"].text;
  if (changes_template || (is_scaled && hold.partition > 0)) hold.partition = kClosedPartition;
  if (result.hold != before) hold.written_over = version;
  result.holds_it_back = !claims_to_be_the_controller && !is_restored && new_template != hold.stable_fingerprint() &&
                         (changes_template || is_resumed || (before && asked != was));
  return result;
}

std::string patch_for_status(const Value& stored, const Value& sent) {
  const std::string& current = stored["status"]["currentRevision"].text;
  Json patch = Json::array();
  if (Hold::of(Kind::kStatefulSet, stored) && !current.empty() && sent["status"]["currentRevision"].text != current)
    patch.push_back({{"op", "add"}, {"path", "/status/currentRevision"}, {"value", current}});
  return compact(patch);
}

std::string patch_for_fenced(const Value& stored, const Value& sent) {
  const PodSet before = PodSet::read(stored);
  Json patch = Json::array();
  if (!before.is_fenced || before.owner_uid.empty() || count_in(sent["spec"]["replicas"]) <= before.replicas)
    return compact(patch);
  patch.push_back({{"op", "add"}, {"path", "/spec/replicas"}, {"value", before.replicas}});
  // With these it would pass for a finished rollout.
  for (const std::string_view key : {kDesiredReplicas, kMaxReplicas}) {
    const Value& value = stored["metadata"]["annotations"][key];
    if (sent["metadata"]["annotations"][key].is_set())
      put_entry(patch, sent, "annotations", key, value.is_set() ? std::optional(value.text) : std::nullopt);
  }
  return compact(patch);
}

std::string patch_for(const Value& sent, const Guarded& guarded) {
  Json patch = Json::array();
  put_entry(patch, sent, "labels", kManagedLabel,
            guarded.is_managed ? std::optional<std::string>("true") : std::nullopt);
  put_entry(patch, sent, "labels", kUnadmittedLabel, std::nullopt);
  put_entry(patch, sent, "annotations", kHoldAnnotation,
            guarded.hold ? std::optional(guarded.hold->annotation()) : std::nullopt);
  if (guarded.kind == Kind::kStatefulSet)
    put_entry(patch, sent, "labels", kFenceLabel, guarded.hold ? std::optional<std::string>("true") : std::nullopt);
  if (sent["metadata"]["annotations"][kRestoreAnnotation].is_set())
    patch.push_back({{"op", "add"}, {"path", "/spec/template"}, {"value", to_tree(sent["spec"]["template"])}});
  put_entry(patch, sent, "annotations", kRestoreAnnotation, std::nullopt);
  if (guarded.hold || guarded.restored) {
    const Json fields =
        parse_tree((guarded.hold ? guarded.hold->held_values() : *guarded.restored).spec_json(guarded.kind));
    for (const auto& [key, value] : fields.items())
      patch.push_back({{"op", "add"}, {"path", "/spec/" + key}, {"value", value}});
  }
  return compact(patch);
}

}  // namespace inforce::rollout
