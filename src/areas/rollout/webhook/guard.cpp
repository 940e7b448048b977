#include "areas/rollout/webhook/guard.h"

#include <fmt/core.h>

#include <limits>
#include <nlohmann/json.hpp>

#include "areas/rollout/api/fingerprint.h"
#include "areas/rollout/api/objects.h"
#include "base/document/json_text.h"

namespace inforce::rollout {
namespace {

using Json = nlohmann::json;

// To the built-in controller this means that all are kept, the stable one too when it has no pods.
constexpr Count kEndlessHistory = std::numeric_limits<std::int32_t>::max();

bool has_label(const Value& object) { return object["metadata"]["labels"][kManagedLabel].text == "true"; }

// `wanted` is absent to remove it.
void put_entry(Json& patch, const Value& sent, std::string_view map, std::string_view key,
               const std::optional<std::string>& wanted) {
  const Value& entries = sent["metadata"][map];
  if (wanted ? entries[key].text == *wanted : !entries[key].is_set()) return;
  const std::string base = "/metadata/" + std::string(map);
  const std::string path = (Json::json_pointer(base) / std::string(key)).to_string();
  if (!entries.is_set()) patch.push_back({{"op", "add"}, {"path", base}, {"value", Json::object()}});
  patch.push_back(wanted ? Json{{"op", "add"}, {"path", path}, {"value", *wanted}}
                         : Json{{"op", "remove"}, {"path", path}});
}

}  // namespace

void take_wishes(UsersValues& saved, const Value& spec) {
  const UsersValues sent = UsersValues::of(spec);
  if (!sent.strategy.is_recreate) saved.strategy = sent.strategy;
  if (!saved.strategy.is_recreate) saved.strategy.take(spec["strategy"]["rollingUpdate"]);
  if (sent.history_limit != kEndlessHistory) saved.history_limit = sent.history_limit;
  saved.is_paused = saved.is_paused && sent.is_paused;
}

Guarded guard(const Value& stored, const Value& sent, bool claims_to_be_the_controller) {
  const Value& metadata = stored["metadata"];
  const std::string& version = metadata["resourceVersion"].text;
  const auto before = Hold::of(stored);
  const auto claimed = Hold::of(sent);
  const std::string old_template = fingerprint_of(stored["spec"]["template"]);
  const bool changes_template = old_template != fingerprint_of(sent["spec"]["template"]);
  // The controller changes no template, and may share its user with a person.
  const bool is_from_controller = claims_to_be_the_controller && !changes_template;

  // A label that was copied in with a manifest means nothing until the controller has set it.
  Guarded result{.is_managed = is_from_controller ? has_label(sent) : has_label(stored) || before};
  const bool is_handed_back = is_from_controller && !claimed;
  if (!result.is_managed || (before && is_handed_back)) {
    if (before || claimed) result.restored = before ? before->saved : UsersValues::of(stored["spec"]);
    return result;
  }

  const bool is_resumed = stored["spec"]["paused"].is_true() && !sent["spec"]["paused"].is_true();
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
        .saved = UsersValues::of(sent["spec"]),
        .was_empty = count_in(stored["spec"]["replicas"]) == 0};
    // A copy that was taken in an earlier release still shows that hold.
    if (claimed) result.hold->saved = UsersValues::of(stored["spec"]);
  } else {
    if (claimed) result.restored = UsersValues::of(stored["spec"]);
    return result;
  }
  if (is_second_call) result.hold->saved = claimed->saved;
  take_wishes(result.hold->saved, sent["spec"]);
  if (result.hold != before) result.hold->written_over = version;
  return result;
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
  if (guarded.hold || guarded.restored) {
    const UsersValues values = guarded.restored.value_or(UsersValues{{.is_recreate = true}, kEndlessHistory, true});
    patch.push_back({{"op", "add"}, {"path", "/spec/paused"}, {"value", values.is_paused}});
    patch.push_back({{"op", "add"}, {"path", "/spec/revisionHistoryLimit"}, {"value", values.history_limit}});
    patch.push_back({{"op", "add"}, {"path", "/spec/strategy"}, {"value", parse_tree(strategy_json(values.strategy))}});
  }
  return compact(patch);
}

}  // namespace inforce::rollout
