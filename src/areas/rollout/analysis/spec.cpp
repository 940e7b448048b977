#include "areas/rollout/analysis/spec.h"

#include <fmt/ranges.h>

#include <cmath>

#include "areas/rollout/api/fields.h"
#include "areas/rollout/api/fingerprint.h"
#include "base/text.h"
#include "base/time.h"

namespace inforce::rollout {
namespace {

constexpr std::string_view kPodsPlace = "<<pods>>";
constexpr std::string_view kRevisionPlace = "<<revision>>";
constexpr std::size_t kMostMetrics = 10;
constexpr std::size_t kLongestQuery = 4096;
constexpr std::size_t kMostPlaces = 8;
constexpr std::size_t kLongestMetricName = 63;

std::size_t replace_all(std::string& text, std::string_view part, std::string_view with) {
  std::size_t count = 0;
  for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + with.size()), ++count)
    text.replace(at, part.size(), with);
  return count;
}

// 1% is 0.01.
Result<std::optional<double>> read_number(const Field& field) {
  if (!field.is_set()) return std::nullopt;
  TRY(field.refuse_octal());
  std::string_view text = trim(field.node()->text);
  const bool is_a_percentage = text.ends_with('%');
  if (is_a_percentage) text.remove_suffix(1);
  const auto number = parse_number(text);
  if (!number || !std::isfinite(*number))
    return field.error(fmt::format("expected a number or a percentage, found {}", quote(field.node()->text)));
  return is_a_percentage ? *number / 100 : *number;
}

Result<std::chrono::seconds> read_length(const Field& field, std::chrono::seconds usual, std::chrono::seconds least) {
  if (!field.is_set()) return usual;
  const auto length = parse_duration(field.node()->text);
  if (!length) return field.error(length.error().message);
  if (*length < least || *length > std::chrono::days(7) || length->count() % 1000 != 0)
    return field.error(fmt::format("must be whole seconds, from {}s to 168h", least.count()));
  return std::chrono::floor<std::chrono::seconds>(*length);
}

Result<std::string> read_query(const Field& field) {
  std::string query = TRY(field.required_text());
  if (query.size() > kLongestQuery) return field.error(fmt::format("may have {} bytes at most", kLongestQuery));
  std::string rest = query;
  if (replace_all(rest, kPodsPlace, "") + replace_all(rest, kRevisionPlace, "") > kMostPlaces)
    return field.error(fmt::format("may have {} placeholders at most", kMostPlaces));
  if (contains(rest, "<<") || contains(rest, "{{"))
    return field.error("holds a placeholder that is not filled in; there are only <<pods>> and <<revision>>");
  // In a label's exact value, a list of pods would match none.
  std::erase(rest = query, ' ');
  for (const char* equals : {"=\"<<pods>>", "='<<pods>>"}) {
    if (contains(rest, equals)) return field.error("<<pods>> is a pattern, and needs =~");
  }
  return query;
}

Result<std::string> read_counter(const Field& field) {
  std::string query = TRY(read_query(field));
  if (!has_a_placeholder(query))
    return field.error("must hold <<pods>> or <<revision>>, or both sides would be the same");
  std::string tight = query;
  std::erase(tight, ' ');
  for (const char* function : {"rate(", "increase(", "delta("}) {
    if (contains(tight, function))
      return field.error("must give raw counters; inforce works out their increase itself");
  }
  return query;
}

Result<Compare> read_compare(const Field& field) {
  TRY(allow_only(field, {"bad", "total", "worseBy", "ceiling"}));
  Compare compare{TRY(read_counter(field["bad"])), TRY(read_counter(field["total"]))};
  compare.worse_by = TRY(read_number(field["worseBy"])).value_or(compare.worse_by);
  if (compare.worse_by < 1.1 || compare.worse_by > 100) return field["worseBy"].error("must be from 1.1 to 100");
  compare.ceiling = TRY(read_number(field["ceiling"])).value_or(compare.ceiling);
  if (compare.ceiling < 0 || compare.ceiling > 0.5) return field["ceiling"].error("must be from 0 to 50%, such as 1%");
  return compare;
}

Result<Threshold> read_threshold(const Field& field) {
  TRY(allow_only(field, {"query", "min", "max"}));
  Threshold threshold{TRY(read_query(field["query"])), TRY(read_number(field["min"])), TRY(read_number(field["max"]))};
  if (!threshold.least && !threshold.most) return field.error("must have a min or a max");
  if (threshold.least && threshold.most && *threshold.least > *threshold.most)
    return field["max"].error("is less than min");
  return threshold;
}

Result<AnalysisMetric> read_metric(const Field& entry) {
  TRY(allow_only(entry, {"name", "compare", "threshold"}));
  AnalysisMetric metric{TRY(entry["name"].required_text())};
  if (metric.name.size() > kLongestMetricName)
    return entry["name"].error(fmt::format("may have {} characters at most", kLongestMetricName));
  if (entry["compare"].is_set() == entry["threshold"].is_set())
    return entry.error("must have either compare or threshold");
  if (entry["compare"].is_set()) metric.compare = TRY(read_compare(entry["compare"]));
  if (entry["threshold"].is_set()) metric.threshold = TRY(read_threshold(entry["threshold"]));
  return metric;
}

}  // namespace

Result<AnalysisSpec> read_analysis(const Field& analysis) {
  TRY(allow_only(analysis, {"apiVersion", "kind", "metadata", "spec"}));
  const Field declared = analysis["spec"];
  TRY(require(declared));
  TRY(allow_only(declared, {"prometheus", "interval", "warmUp", "timeout", "observeSplit", "metrics"}));
  AnalysisSpec spec;
  if (declared["prometheus"].is_set()) spec.prometheus = TRY(declared["prometheus"].text());
  if (!is_a_dns_name(spec.prometheus, kLongestMetricName))
    return declared["prometheus"].error("must be a name from the controller's --prometheus, never an address");
  spec.interval = TRY(read_length(declared["interval"], spec.interval, std::chrono::seconds(1)));
  spec.warm_up = TRY(read_length(declared["warmUp"], spec.warm_up, std::chrono::seconds(0)));
  spec.timeout = TRY(read_length(declared["timeout"], spec.timeout, std::chrono::seconds(1)));
  spec.observes_the_split = TRY(declared["observeSplit"].boolean(true));
  const auto entries = TRY(declared["metrics"].list());
  if (entries.empty() || entries.size() > kMostMetrics)
    return declared["metrics"].error(fmt::format("must have from 1 to {} metrics", kMostMetrics));
  std::string spelt = fmt::format("{} {} {}", spec.prometheus, spec.interval.count(), spec.observes_the_split);
  for (const Field& entry : entries) {
    AnalysisMetric metric = TRY(read_metric(entry));
    if (std::ranges::count(spec.metrics, metric.name, &AnalysisMetric::name) > 0)
      return entry["name"].error("is given twice");
    const Compare compare = metric.compare.value_or(Compare{});
    const Threshold bounds = metric.threshold.value_or(Threshold{});
    spelt += fmt::format("\n{} {} {} {} {} {} {} {}", metric.name, compare.bad, compare.total, compare.worse_by,
                         compare.ceiling, bounds.query, bounds.least.value_or(NAN), bounds.most.value_or(NAN));
    spec.metrics.push_back(std::move(metric));
  }
  spec.digest = digest_of(spelt);
  return spec;
}

bool has_a_placeholder(std::string_view query) {
  return contains(query, kPodsPlace) || contains(query, kRevisionPlace);
}

// A pod's name and a label's value hold no quote and no backslash. A class for the dot needs no escape in any of
// PromQL's kinds of string.
std::string filled_in(std::string query, const std::vector<std::string>& pods, std::string_view revision) {
  std::string pattern = fmt::format("{}", fmt::join(pods, "|"));
  replace_all(pattern, ".", "[.]");
  // An empty pattern would match each series that has no such label.
  replace_all(query, kPodsPlace, pods.empty() ? "no-pod-at-all" : pattern);
  replace_all(query, kRevisionPlace, revision);
  return query;
}

}  // namespace inforce::rollout
