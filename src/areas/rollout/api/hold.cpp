#include "areas/rollout/api/hold.h"

#include <nlohmann/json.hpp>

#include "areas/rollout/api/status.h"
#include "base/document/json_text.h"
#include "kube/api/object.h"

namespace inforce::rollout {
namespace {

using OrderedJson = nlohmann::ordered_json;

constexpr int kVersion = 1;

OrderedJson spelt(IntOrPercent amount) {
  return amount.is_percent ? OrderedJson(amount.text()) : OrderedJson(amount.value);
}

OrderedJson to_json(const Strategy& strategy) {
  if (strategy.is_recreate) return {{"type", "Recreate"}};
  return {{"type", "RollingUpdate"},
          {"rollingUpdate",
           {{"maxSurge", spelt(strategy.max_surge)}, {"maxUnavailable", spelt(strategy.max_unavailable)}}}};
}

OrderedJson to_spec(Kind kind, const UsersValues& values) {
  if (kind == Kind::kDeployment)
    return {{"paused", values.is_paused},
            {"revisionHistoryLimit", values.history_limit},
            {"strategy", to_json(values.strategy)}};
  const OrderedJson on_delete{{"type", "OnDelete"}, {"rollingUpdate", nullptr}};
  if (kind == Kind::kDaemonSet)
    return {{"revisionHistoryLimit", values.history_limit},
            {"updateStrategy", values.is_on_delete ? on_delete : to_json(values.strategy)}};
  OrderedJson rolling{{"type", "RollingUpdate"}, {"rollingUpdate", {{"partition", values.partition}}}};
  // Most servers don't have this field turned on.
  if (values.strategy != kOneAtATime)
    rolling["rollingUpdate"]["maxUnavailable"] = spelt(values.strategy.max_unavailable);
  return {{"updateStrategy", values.is_on_delete ? on_delete : rolling}};
}

}  // namespace

void Strategy::take(const Value& rolling_update) {
  max_surge = IntOrPercent::parse(rolling_update["maxSurge"].text).value_or(max_surge);
  max_unavailable = IntOrPercent::parse(rolling_update["maxUnavailable"].text).value_or(max_unavailable);
}

UsersValues UsersValues::of(Kind kind, const Value& spec) {
  const bool is_a_deployment = kind == Kind::kDeployment;
  const Value& strategy = spec[is_a_deployment ? "strategy" : "updateStrategy"];
  UsersValues values{.strategy = is_a_deployment ? Strategy{strategy["type"].text == "Recreate"} : kOneAtATime,
                     .is_on_delete = strategy["type"].text == "OnDelete",
                     .partition = count_in(strategy["rollingUpdate"]["partition"])};
  values.strategy.take(strategy["rollingUpdate"]);
  if (kind != Kind::kStatefulSet) values.history_limit = count_in(spec["revisionHistoryLimit"]);
  values.is_paused = spec["paused"].is_true() || values.is_on_delete || values.partition > 0;
  return values;
}

std::string UsersValues::spec_json(Kind kind) const { return compact(to_spec(kind, *this)); }

std::optional<Hold> Hold::of(Kind kind, const Value& workload) {
  auto hold = noted_on(kind, workload);
  if (!hold) return std::nullopt;
  const UsersValues shown = UsersValues::of(kind, workload["spec"]);
  const bool is_managed = workload["metadata"]["labels"][kManagedLabel].is_set();
  // The built-in controller copies annotations to ReplicaSets, and `kubectl rollout undo` copies them back.
  bool holds = shown.strategy.is_recreate && (shown.is_paused || is_managed);
  if (kind == Kind::kStatefulSet) holds = !shown.is_on_delete && shown.partition == hold->partition;
  if (kind == Kind::kDaemonSet) holds = shown.is_on_delete && (shown.history_limit == kEndlessHistory || is_managed);
  return holds ? std::move(hold) : std::nullopt;
}

std::optional<Hold> Hold::noted_on(Kind kind, const Value& workload) {
  const Value& text = workload["metadata"]["annotations"][kHoldAnnotation];
  if (!text.is_set()) return std::nullopt;
  const Value fields = parse_object(text.text).value_or(Value{});
  if (!fields["spec"].is_set()) return std::nullopt;
  // A copy of the workload counts its generations anew.
  const bool is_its_own = fields["id"].text.starts_with(workload["metadata"]["uid"].text.substr(0, kUidLength));
  return Hold{fields["id"].text,
              is_its_own ? count_in(fields["generation"]) : 0,
              fields["from"].text,
              fields["stable"].text,
              UsersValues::of(kind, fields["spec"]),
              fields["wasEmpty"].is_true(),
              fields["writtenOver"].text,
              fields["laterStable"].text,
              fields["restored"].text,
              kind,
              fields["partition"].is_set() ? count_in(fields["partition"]) : kClosedPartition};
}

std::string Hold::annotation() const {
  // `spec` is a merge patch that gives the user's values back.
  OrderedJson fields{{"version", kVersion},
                     {"id", id},
                     {"generation", generation},
                     {"from", from},
                     {"stable", stable},
                     {"wasEmpty", was_empty},
                     {"writtenOver", written_over},
                     {"spec", to_spec(kind, saved)}};
  if (!later_stable.empty()) fields["laterStable"] = later_stable;
  if (!restored.empty()) fields["restored"] = restored;
  if (partition != kClosedPartition) fields["partition"] = partition;
  return compact(fields);
}

UsersValues Hold::held_values() const {
  if (kind == Kind::kDeployment) return {{.is_recreate = true}, kEndlessHistory, true};
  if (kind == Kind::kDaemonSet) return {.history_limit = kEndlessHistory, .is_on_delete = true};
  return {.strategy = saved.strategy, .partition = partition};
}

}  // namespace inforce::rollout
