#include "areas/rollout/api/step_status.h"

#include <nlohmann/json.hpp>

#include "base/document/json_tree.h"
#include "base/text.h"

namespace inforce::rollout {
namespace {

using Json = nlohmann::json;

// So that no sum of stored numbers overflows.
constexpr Count kLargestCount = Count{1} << 48;

std::optional<Count> optional_count(const Value& number) {
  return number.is_set() ? std::optional(count_in(number)) : std::nullopt;
}

RequestCounts requests_in(const Value& stored) {
  return {std::max<Count>(count_in(stored["bad"]), 0), std::max<Count>(count_in(stored["total"]), 0)};
}

Json tree_of(RequestCounts counts) { return {{"bad", counts.bad}, {"total", counts.total}}; }

Comparison comparison_in(const Value& metric) {
  const Value& own = metric["evidence"];
  Comparison comparison{.counted = {requests_in(metric["canary"]), requests_in(metric["stable"])},
                        .unjudged = {requests_in(own["unjudgedCanary"]), requests_in(own["unjudgedStable"])},
                        .calm = requests_in(own["calm"]),
                        .last = requests_in(own["last"]),
                        .looks = count_in(own["looks"]),
                        .for_equal = count_in(own["equal"]),
                        .for_low = count_in(own["low"]),
                        .unrest = count_in(own["unrest"]),
                        .calm_looks = count_in(own["calmLooks"]),
                        .was_in_an_outage = own["outage"].is_true()};
  const auto& worse = own["worse"].children;
  for (std::size_t index = 0; index < std::min(worse.size(), comparison.for_worse.size()); ++index)
    comparison.for_worse.at(index) = count_in(worse[index]);
  return comparison;
}

Json tree_of(const MetricStatus& metric, bool has_evidence) {
  Json tree{{"name", metric.name}, {"verdict", name_of(metric.verdict)}, {"message", metric.message}};
  if (metric.requests_needed) tree["requestsNeeded"] = *metric.requests_needed;
  if (has_evidence && metric.run != 0) tree["run"] = metric.run;
  if (!metric.comparison) return tree;
  const Comparison& own = *metric.comparison;
  tree["canary"] = tree_of(own.counted.canary);
  tree["stable"] = tree_of(own.counted.stable);
  if (!has_evidence) return tree;
  tree["evidence"] = {{"unjudgedCanary", tree_of(own.unjudged.canary)},
                      {"unjudgedStable", tree_of(own.unjudged.stable)},
                      {"calm", tree_of(own.calm)},
                      {"last", tree_of(own.last)},
                      {"looks", own.looks},
                      {"worse", own.for_worse},
                      {"equal", own.for_equal},
                      {"low", own.for_low},
                      {"unrest", own.unrest},
                      {"calmLooks", own.calm_looks}};
  if (own.was_in_an_outage) tree["evidence"]["outage"] = true;
  return tree;
}

}  // namespace

Count count_in(const Value& number) {
  return std::clamp(parse_integer(number.text).value_or(0), -kLargestCount, kLargestCount);
}

TrafficStatus TrafficStatus::read(const Value& stored) {
  return {optional_count(stored["declared"]),
          stored["share"].text,
          optional_count(stored["weight"]),
          stored["proof"].is_set() ? std::optional(named(kRungNames, stored["proof"], Rung::kDeclared)) : std::nullopt,
          stored["waitsFor"].text,
          stored["remark"].text,
          stored["inForce"].is_true(),
          parse_time(stored["lackingSince"].text),
          stored["split"].is_true(),
          stored["touched"].is_true()};
}

Value TrafficStatus::to_value() const {
  Json tree{{"inForce", is_in_force}, {"split", is_split}, {"touched", is_touched}};
  if (declared) tree["declared"] = *declared;
  if (!share.empty()) tree["share"] = share;
  if (weight) tree["weight"] = *weight;
  if (proof) tree["proof"] = name_of(*proof);
  if (!waits_for.empty()) tree["waitsFor"] = waits_for;
  if (!remark.empty()) tree["remark"] = remark;
  if (lacking_since) tree["lackingSince"] = format_time(*lacking_since);
  return inforce::to_value(tree);
}

AnalysisStatus AnalysisStatus::read(const Value& stored) {
  const auto verdict_in = [](const Value& part) { return named(kOutlookNames, part["verdict"], Outlook::kUnknown); };
  AnalysisStatus status{stored["name"].text,
                        stored["spec"].text,
                        verdict_in(stored),
                        stored["message"].text,
                        stored["trouble"].text,
                        parse_time(stored["began"].text).value_or(Time()),
                        parse_time(stored["readUntil"].text).value_or(Time()),
                        stored["overdue"].is_true()};
  for (const Value& metric : stored["metrics"].children)
    status.metrics.push_back({metric["name"].text, verdict_in(metric), metric["message"].text,
                              metric["canary"].is_set() ? std::optional(comparison_in(metric)) : std::nullopt,
                              optional_count(metric["requestsNeeded"]), count_in(metric["run"])});
  if (const Value& split = stored["split"]; split.is_set())
    status.split = {verdict_in(split), split["message"].text, count_in(split["canary"]), count_in(split["total"]),
                    count_in(split["looks"])};
  return status;
}

Value AnalysisStatus::to_value(bool has_evidence) const {
  Json tree{{"name", name},
            {"verdict", name_of(verdict)},
            {"message", message},
            {"began", format_time(began)},
            {"overdue", is_overdue},
            {"readUntil", format_time(read_until)},
            {"metrics", Json::array()}};
  if (has_evidence) tree["spec"] = spec;
  if (!trouble.empty()) tree["trouble"] = trouble;
  for (const MetricStatus& metric : metrics) tree["metrics"].push_back(tree_of(metric, has_evidence));
  if (split) tree["split"] = {{"verdict", name_of(split->verdict)}, {"message", split->message}};
  if (split && has_evidence)
    tree["split"].update({{"canary", split->canary}, {"total", split->total}, {"looks", split->looks}});
  return inforce::to_value(tree);
}

}  // namespace inforce::rollout
