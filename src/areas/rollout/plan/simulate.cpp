#include "areas/rollout/plan/simulate.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "areas/rollout/analysis/spec.h"
#include "areas/rollout/traffic/shift.h"
#include "areas/rollout/workloads/built_in.h"
#include "areas/rollout/workloads/deployment.h"
#include "base/document/json_text.h"
#include "base/text.h"
#include "check/formats/wrap.h"
#include "kube/api/object.h"

namespace inforce::rollout {
namespace {

constexpr std::size_t kMostRows = 40;
// No manifest says on how many nodes a DaemonSet runs.
constexpr std::array<Count, 4> kSampleNodes{3, 10, 30, 100};

Result<Count> read_size(const Field& field, Count when_unset) {
  TRY(refuse_placeholders(field));
  const Count size = TRY(field.integer()).value_or(when_unset);
  if (size < 0 || size > kMostSimulatedReplicas)
    return field.error(fmt::format("must be given, from 0 to {}", kMostSimulatedReplicas));
  return size;
}

// One that names no namespace may end up in any.
bool may_share_a_namespace(const Manifest& one, const Manifest& other) {
  const std::string& first = one.object["metadata"]["namespace"].text;
  const std::string& second = other.object["metadata"]["namespace"].text;
  return first.empty() || second.empty() || first == second;
}

Result<Strategy> read_strategy(const Field& workload) {
  TRY(workload.allow_only({"apiVersion", "kind", "metadata", "spec", "status"}));
  const Field spec = workload["spec"];
  TRY(spec.allow_only({"replicas", "selector", "template", "strategy", "minReadySeconds", "revisionHistoryLimit",
                       "paused", "progressDeadlineSeconds"}));
  TRY(spec["strategy"].allow_only({"type", "rollingUpdate"}));
  const Field rolling = spec["strategy"]["rollingUpdate"];
  TRY(rolling.allow_only({"maxSurge", "maxUnavailable"}));
  const std::string type = TRY(spec["strategy"]["type"].text());
  if (!is_among(type, {"", "RollingUpdate", "Recreate"}))
    return spec["strategy"]["type"].error("must be RollingUpdate or Recreate");
  Strategy strategy{.is_recreate = type == "Recreate"};
  if (rolling["maxSurge"].is_set()) strategy.max_surge = TRY(read_int_or_percent(rolling["maxSurge"]));
  if (rolling["maxUnavailable"].is_set())
    strategy.max_unavailable = TRY(read_int_or_percent(rolling["maxUnavailable"]));
  if (strategy.max_surge.value == 0 && strategy.max_unavailable.value == 0)
    return rolling["maxUnavailable"].error("may not be 0 when maxSurge is 0");
  return strategy;
}

Result<std::vector<Count>> sizes_for(const Manifest& workload, const std::vector<Manifest>& manifests) {
  if (workload.kind() == name_of(Kind::kDaemonSet)) return std::vector(kSampleNodes.begin(), kSampleNodes.end());
  Count least = TRY(read_size(workload.root()["spec"]["replicas"], 1));
  Count most = least;
  for (const Manifest& manifest : manifests) {
    if (manifest.kind() != "HorizontalPodAutoscaler" || !may_share_a_namespace(manifest, workload)) continue;
    const Field spec = manifest.root()["spec"];
    TRY(refuse_placeholders(spec["scaleTargetRef"]));
    if (TRY(spec["scaleTargetRef"]["name"].required_text()) != name_of(workload.object)) continue;
    const std::string kind = TRY(spec["scaleTargetRef"]["kind"].required_text());
    const auto is_its_target = [&](const Manifest& other) {
      return other.kind() == kind && name_of(other.object) == name_of(workload.object);
    };
    if (std::ranges::none_of(manifests, is_its_target))
      return spec["scaleTargetRef"]["kind"].error(fmt::format("is {}, and must be {}", quote(kind), workload.kind()));
    if (kind != workload.kind()) continue;
    least = TRY(read_size(spec["minReplicas"], 1));
    most = TRY(read_size(spec["maxReplicas"], -1));
    if (most < least) return spec["maxReplicas"].error("is less than minReplicas");
  }
  std::vector<Count> sizes;
  for (Count size = least; size <= most; ++size) sizes.push_back(size);
  return sizes;
}

// With pods that are available at once, until neither controller has anything to do.
Split settle(const Workload& workload, std::vector<PodSet>& sets, IntOrPercent step, bool is_extra) {
  // The other kinds replace pod after pod, with no surge.
  if (workload.kind != Kind::kDeployment) return split_for(step, workload.replicas, kOneAtATime);
  while (true) {
    run_built_in_controller(workload, sets);
    for (PodSet& set : sets) set.available = set.replicas;
    Roles roles(workload, sets, "stable");
    roles.follow({.is_extra = is_extra});
    const auto move = next_move(roles, goal_of(step, workload.replicas, is_extra));
    if (!move) return {roles.canaries(), roles.total() - roles.canaries()};
    apply(*move, workload, Time(std::chrono::seconds(1)), sets);
  }
}

// What each of a side's pods gets, as a percentage of its usual requests. None if it has no pod.
std::optional<Count> load_of(Count weight, Count pods, Count size) {
  return pods == 0 ? std::nullopt : std::optional(((weight * size) + (pods / 2)) / pods);
}

void warn_of_overload(std::size_t step, Simulation& result) {
  const Share& share = *result.shares[step];
  const std::string lead =
      fmt::format("step {} ({} of the pods, {} of the traffic)", step + 1, result.steps[step].text(), share.text());
  for (const bool is_canary : {true, false}) {
    std::pair<Count, Count> worst;  // a load, and its size
    for (std::size_t row = 0; row < result.sizes.size(); ++row) {
      const auto [canaries, stable] = result.splits[step][row];
      const auto load =
          load_of(is_canary ? share.weight : 100 - share.weight, is_canary ? canaries : stable, result.sizes[row]);
      if (canaries > 0 && load > worst.first) worst = {*load, result.sizes[row]};
    }
    if (worst.first > kMostLoad)
      result.warnings.push_back(fmt::format("{} overloads the {}: at {} each gets {:.1f} times its usual requests",
                                            lead, is_canary ? "canaries" : "stable pods",
                                            count_of(worst.second, "replica"), static_cast<double>(worst.first) / 100));
  }
}

void add_traffic_of(const Spec& spec, const Value& workload, Simulation& result) {
  result.is_routed = spec.routing.has_value();
  for (const Step& step : spec.steps) {
    result.shares.push_back(step.share);
    if (step.share) warn_of_overload(result.shares.size() - 1, result);
  }
  if (result.is_routed && !has_a_pre_stop(workload)) result.notes.emplace_back(kNoPreStop);
}

Result<Simulation> simulate_one(const Manifest& rollout, const std::vector<Manifest>& manifests,
                                const std::vector<Count>& sizes) {
  if (rollout.api_version() != kApiVersion && rollout.api_version() != kAlphaVersion)
    return rollout.root()["apiVersion"].error(fmt::format("must be {} or v1alpha1", kApiVersion));
  const Spec spec = TRY(read_spec(rollout.root()));
  Simulation result{TRY(rollout.root()["metadata"]["name"].required_text()), workload_named_by(rollout.object), sizes,
                    !sizes.empty()};
  result.kind = kind_named_by(rollout.object).value_or(Kind::kDeployment);
  result.notes = notes_on(spec, result.kind);
  const Manifest* target = nullptr;
  for (const Manifest& manifest : manifests) {
    if (manifest.kind() != name_of(result.kind)) continue;
    const Field name = manifest.root()["metadata"]["name"];
    TRY(refuse_placeholders(name));
    if (TRY(name.required_text()) == result.workload && may_share_a_namespace(manifest, rollout)) target = &manifest;
  }
  const Field declared = rollout.root()["spec"];
  if (target == nullptr)
    return (declared["objectRef"].is_set() ? declared["objectRef"] : declared)["workloadRef"]["name"].error(fmt::format(
        "these files hold no {} {} in the Rollout's namespace", name_of(result.kind), quote(result.workload)));
  Workload workload{.kind = result.kind, .fingerprint = "new"};
  if (result.kind == Kind::kDeployment) workload.strategy = TRY(read_strategy(target->root()));
  if (sizes.empty()) result.sizes = TRY(sizes_for(*target, manifests));

  std::vector<PodSet> sets{{.meta = {.name = "stable"}, .fingerprint = "old"}};
  for (const Step& step : spec.steps) {
    result.steps.push_back(step.replicas);
    auto& splits = result.splits.emplace_back();
    for (const Count size : result.sizes) {
      workload.replicas = size;
      splits.push_back(settle(workload, sets, step.replicas, spec.is_extra));
    }
  }
  add_traffic_of(spec, target->object, result);
  return result;
}

}  // namespace

Result<std::vector<Simulation>> simulate(const std::vector<Manifest>& manifests, const std::vector<Count>& sizes) {
  std::vector<Simulation> all;
  for (const Manifest& manifest : manifests) {
    if (manifest.kind() == kAnalyses.kind && manifest.api_version() == kAnalyses.api_version())
      TRY(read_analysis(manifest.root()));
    if (manifest.kind() == "Rollout") all.push_back(TRY(simulate_one(manifest, manifests, sizes)));
  }
  if (all.empty()) return fail("{}: holds no Rollout", manifests.at(0).file);
  return all;
}

std::string to_text(const std::vector<Simulation>& simulations) {
  std::string text;
  for (const Simulation& one : simulations) {
    text += fmt::format("{}Rollout {} for {} {}: canary + stable pods at each step\n", text.empty() ? "" : "\n",
                        printable(one.rollout), name_of(one.kind), printable(one.workload));
    std::string line = one.kind == Kind::kDaemonSet ? "NODES     " : "REPLICAS  ";
    for (const IntOrPercent step : one.steps) line += fmt::format("{:13} ", step.text());
    text += fmt::format("  {}\n", trim(line));
    line = "TRAFFIC   ";
    for (const auto& share : one.shares) line += fmt::format("{:13} ", share ? share->text() : "by pods");
    if (one.is_routed) text += fmt::format("  {}\n", trim(line));
    const std::size_t stride = one.are_sizes_given ? 1 : (one.sizes.size() + kMostRows - 1) / kMostRows;
    for (std::size_t row = 0; row < one.sizes.size(); ++row) {
      if (row % stride != 0 && row + 1 < one.sizes.size()) continue;
      line = fmt::format("{:<10}", one.sizes[row]);
      for (const auto& splits : one.splits)
        line += fmt::format("{:13} ", fmt::format("{} + {}", splits[row].canary, splits[row].stable));
      text += fmt::format("  {}\n", trim(line));
    }
    if (stride > 1) text += fmt::format("One size in {} is shown; -o json has all.\n", stride);
    for (const std::string& warning : one.warnings) text += wrap("warning: ", warning);
    for (const std::string& note : one.notes) text += wrap("note: ", note);
  }
  return text;
}

std::string to_json(const std::vector<Simulation>& simulations) {
  using Json = nlohmann::ordered_json;
  Json rollouts = Json::array();
  for (const Simulation& one : simulations) {
    Json steps = Json::array();
    for (std::size_t step = 0; step < one.steps.size(); ++step) {
      Json splits = Json::array();
      const auto& share = one.shares[step];
      for (std::size_t row = 0; row < one.sizes.size(); ++row) {
        const auto [canaries, stable] = one.splits[step][row];
        Json split{{"replicas", one.sizes[row]}, {"canary", canaries}, {"stable", stable}};
        if (share && canaries > 0) split["canaryLoad"] = *load_of(share->weight, canaries, one.sizes[row]);
        if (share && canaries > 0 && stable > 0)
          split["stableLoad"] = *load_of(100 - share->weight, stable, one.sizes[row]);
        splits.push_back(std::move(split));
      }
      Json entry{{"step", step + 1}, {"replicas", one.steps[step].text()}, {"splits", std::move(splits)}};
      if (share) entry.update({{"traffic", share->weight}, {"hasMatches", !share->matches.empty()}});
      steps.push_back(std::move(entry));
    }
    rollouts.push_back({{"name", one.rollout},
                        {"deployment", one.kind == Kind::kDeployment ? one.workload : ""},
                        {"workload", {{"kind", name_of(one.kind)}, {"name", one.workload}}},
                        {"steps", std::move(steps)},
                        {"notes", one.notes},
                        {"warnings", one.warnings}});
  }
  return pretty(Json{{"schema", "inforce.simulation/v1"}, {"rollouts", std::move(rollouts)}});
}

}  // namespace inforce::rollout
