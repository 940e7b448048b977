#include "areas/rollout/api/hold.h"

#include <nlohmann/json.hpp>

#include "areas/rollout/api/status.h"
#include "base/document/json_text.h"
#include "kube/api/object.h"

namespace inforce::rollout {
namespace {

using OrderedJson = nlohmann::ordered_json;

constexpr int kVersion = 1;

OrderedJson to_json(const Strategy& strategy) {
  if (strategy.is_recreate) return {{"type", "Recreate"}};
  const auto spelt = [](IntOrPercent amount) {
    return amount.is_percent ? OrderedJson(amount.text()) : OrderedJson(amount.value);
  };
  return {{"type", "RollingUpdate"},
          {"rollingUpdate",
           {{"maxSurge", spelt(strategy.max_surge)}, {"maxUnavailable", spelt(strategy.max_unavailable)}}}};
}

}  // namespace

void Strategy::take(const Value& rolling_update) {
  max_surge = IntOrPercent::parse(rolling_update["maxSurge"].text).value_or(max_surge);
  max_unavailable = IntOrPercent::parse(rolling_update["maxUnavailable"].text).value_or(max_unavailable);
}

UsersValues UsersValues::of(const Value& deployment_spec) {
  UsersValues values{.strategy = {.is_recreate = deployment_spec["strategy"]["type"].text == "Recreate"},
                     .history_limit = count_in(deployment_spec["revisionHistoryLimit"]),
                     .is_paused = deployment_spec["paused"].is_true()};
  values.strategy.take(deployment_spec["strategy"]["rollingUpdate"]);
  return values;
}

std::optional<Hold> Hold::of(const Value& workload) {
  if (workload["spec"]["strategy"]["type"].text != "Recreate") return std::nullopt;
  // The built-in controller copies annotations to ReplicaSets, and `kubectl rollout undo` copies them back.
  if (!workload["spec"]["paused"].is_true() && !workload["metadata"]["labels"][kManagedLabel].is_set())
    return std::nullopt;
  return noted_on(workload);
}

std::optional<Hold> Hold::noted_on(const Value& workload) {
  const Value& text = workload["metadata"]["annotations"][kHoldAnnotation];
  if (!text.is_set()) return std::nullopt;
  const auto fields = parse_object(text.text);
  if (!fields || !(*fields)["spec"].is_set()) return std::nullopt;
  // A copy of the Deployment counts its generations anew.
  const bool is_its_own = (*fields)["id"].text.starts_with(workload["metadata"]["uid"].text.substr(0, kUidLength));
  return Hold{(*fields)["id"].text,
              is_its_own ? count_in((*fields)["generation"]) : 0,
              (*fields)["from"].text,
              (*fields)["stable"].text,
              UsersValues::of((*fields)["spec"]),
              (*fields)["wasEmpty"].is_true(),
              (*fields)["writtenOver"].text,
              (*fields)["laterStable"].text};
}

std::string Hold::annotation() const {
  // `spec` is a merge patch that gives the user's values back.
  const OrderedJson spec{{"paused", saved.is_paused},
                         {"revisionHistoryLimit", saved.history_limit},
                         {"strategy", to_json(saved.strategy)}};
  OrderedJson fields{{"version", kVersion},
                     {"id", id},
                     {"generation", generation},
                     {"from", from},
                     {"stable", stable},
                     {"wasEmpty", was_empty},
                     {"writtenOver", written_over},
                     {"spec", spec}};
  if (!later_stable.empty()) fields["laterStable"] = later_stable;
  return compact(fields);
}

std::string strategy_json(const Strategy& strategy) { return compact(to_json(strategy)); }

}  // namespace inforce::rollout
