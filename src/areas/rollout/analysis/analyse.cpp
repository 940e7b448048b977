#include "areas/rollout/analysis/analyse.h"

#include <cmath>

#include "areas/rollout/analysis/sequential.h"
#include "base/text.h"

namespace inforce::rollout {
namespace {

// Of a metric's queries, in the order in which they are asked.
enum Place : std::size_t { kCanaryTotal, kStableTotal, kCanaryBad, kStableBad };

Count whole(double increase) { return std::llround(std::clamp(increase, 0.0, 1e12)); }

std::string counts_in_words(const BothSides& counted) {
  return fmt::format("{} of {} were bad on the canaries, and {} of {} on the stable pods", counted.canary.bad,
                     count_of(counted.canary.total, "request"), counted.stable.bad, counted.stable.total);
}

class Analyst {
 public:
  Analyst(const Rollout& rollout, const Roles& roles, const AnalysisSpec& spec, const Advance& next,
          AnalysisStatus& status)
      : roles_(roles),
        spec_(spec),
        status_(status),
        share_(rollout.spec->steps.at(next.status.position.step - 1).share) {
    const auto has_both_sides = [&](const Step& step) {
      return step.share ? !step.share->is_nothing() && step.share->weight < 100
                        : step.replicas != kAllPods || roles.is_extra;
    };
    can_compare_ = has_both_sides(rollout.spec->steps.at(next.status.position.step - 1));
    const auto steps = std::ranges::count_if(rollout.spec->steps, has_both_sides);
    can_ever_compare_ = steps > 0;
    tests_ = std::max<Count>(
        steps * std::ranges::count_if(spec.metrics, [](const AnalysisMetric& one) { return one.compare.has_value(); }),
        1);
  }

  void begin(Time now) {
    // Thanos and Mimir move a query's points to multiples of its step.
    const Time latest = now + spec_.warm_up + spec_.interval - std::chrono::seconds(1);
    status_ = {.name = status_.name,
               .spec = spec_.digest,
               .began = now,
               .read_until = latest - latest.time_since_epoch() % spec_.interval};
    for (const AnalysisMetric& metric : spec_.metrics) {
      MetricStatus& own =
          status_.metrics.emplace_back(MetricStatus{metric.name, Outlook::kUnknown, "nothing has been read yet"});
      if (!metric.compare) continue;
      if (!can_compare_) {
        own = {metric.name, Outlook::kSkipped, "only one side has requests at this step"};
        if (!can_ever_compare_)
          own = {metric.name, Outlook::kUnknown,
                 "no step of this Rollout gives both sides requests, so nothing can be compared"};
        continue;
      }
      own.comparison.emplace();
      own.requests_needed = requests_needed(*own.comparison, *metric.compare, tests_);
      if (share_ && share_->matches.empty() && spec_.observes_the_split) status_.split = {.message = own.message};
    }
  }

  // Someone else may have written the status.
  [[nodiscard]] bool fits_the_spec() const {
    return status_.spec == spec_.digest &&
           std::ranges::equal(
               status_.metrics, spec_.metrics,
               [&](const MetricStatus& own, const AnalysisMetric& metric) {
                 return own.comparison.has_value() == (metric.compare && can_compare_) &&
                        (!metric.compare || can_compare_ || (own.verdict == Outlook::kSkipped) == can_ever_compare_);
               }) &&
           (!status_.split || (share_ && can_compare_));
  }

  [[nodiscard]] std::vector<std::string> queries() const {
    std::array<std::vector<std::string>, 2> pods;
    for (const Pod& pod : roles_.pods) {
      if (roles_.is_a_canary(pod) || roles_.is_stable(pod))
        pods.at(roles_.is_a_canary(pod) ? 0 : 1).push_back(pod.meta.name);
    }
    std::vector<std::string> all;
    const auto for_both_sides = [&](const std::string& query) {
      all.push_back(filled_in(query, pods[0], roles_.canary->hash));
      all.push_back(filled_in(query, pods[1], roles_.stable->hash));
    };
    for (const AnalysisMetric& metric : spec_.metrics) {
      if (metric.threshold) for_both_sides(metric.threshold->query);
      if (!metric.compare || !can_compare_) continue;
      for_both_sides(metric.compare->total);
      for_both_sides(metric.compare->bad);
    }
    return all;
  }

  // `readings` has one for each query.
  void take_an_interval(std::span<const Reading> readings) {
    bool has_counted_the_split = false;
    for (std::size_t index = 0; index < spec_.metrics.size(); ++index) {
      const AnalysisMetric& metric = spec_.metrics[index];
      MetricStatus& own = status_.metrics[index];
      if (metric.threshold) {
        judge(*metric.threshold, readings[0], readings[1], own);
        readings = readings.subspan(2);
      } else if (own.comparison) {
        const auto sides = judge(*metric.compare, readings, own);
        if (status_.split && !std::exchange(has_counted_the_split, true)) observe(sides, own.message);
        readings = readings.subspan(4);
      }
    }
  }

  void sum_up() {
    const auto first = [&](Outlook verdict) {
      return std::ranges::find(status_.metrics, verdict, &MetricStatus::verdict);
    };
    for (const Outlook verdict : {Outlook::kFail, Outlook::kUnknown, Outlook::kPass, Outlook::kSkipped}) {
      const auto metric = first(verdict);
      if (metric == status_.metrics.end()) continue;
      status_.verdict = verdict;
      status_.message = verdict == Outlook::kUnknown && !status_.trouble.empty()
                            ? status_.trouble
                            : fmt::format("{}: {}", metric->name, metric->message);
      return;
    }
  }

  // A pass from before says nothing of a value that can no longer be read.
  void forget_the_thresholds() {
    for (MetricStatus& own : status_.metrics) {
      if (!own.comparison && own.verdict == Outlook::kPass) own = {own.name, Outlook::kUnknown, status_.trouble};
    }
  }

 private:
  static void judge(const Threshold& bounds, const Reading& canary, const Reading& stable, MetricStatus& own) {
    if (own.verdict == Outlook::kFail) return;
    const auto breach_in = [&](const Reading& reading) -> std::string {
      if (reading.has_data && reading.most > bounds.most.value_or(reading.most))
        return fmt::format("{:g} is above {:g}", reading.most, *bounds.most);
      if (reading.has_data && reading.least < bounds.least.value_or(reading.least))
        return fmt::format("{:g} is below {:g}", reading.least, *bounds.least);
      return "";
    };
    const std::string breach = breach_in(canary);
    if (!canary.has_data) {
      own = {own.name, Outlook::kUnknown, "its query gives no data, or NaN"};
    } else if (breach.empty()) {
      own.run = std::clamp<Count>(own.run + 1, 1, kFewestLooks);
      own.message = fmt::format("{:g} is within its bounds", bounds.most ? canary.most : canary.least);
    } else if (has_a_placeholder(bounds.query) && !breach_in(stable).empty()) {
      own = {own.name, Outlook::kUnknown, breach + ", and the stable pods are out of bounds too"};
    } else {
      own.run = std::clamp<Count>(own.run - 1, -kFewestLooks, -1);
      own.message = breach;
    }
    own.verdict = own.run == kFewestLooks    ? Outlook::kPass
                  : own.run == -kFewestLooks ? Outlook::kFail
                                             : Outlook::kUnknown;
    if (own.verdict == Outlook::kUnknown && own.run != 0)
      own.message += fmt::format(", at {} of {} readings in a row", std::abs(own.run), kFewestLooks);
  }

  std::optional<BothSides> judge(const Compare& compare, std::span<const Reading> readings, MetricStatus& own) const {
    if (own.verdict == Outlook::kFail) return std::nullopt;
    // Without a start, a counter's whole life would pass for one interval. With no error so far there is no series.
    for (const Place place : {kCanaryTotal, kStableTotal}) {
      if (readings[place].has_data && readings[place].had_data) continue;
      if (own.verdict == Outlook::kUnknown)
        own.message =
            fmt::format("`total` gives no data for the {}", place == kCanaryTotal ? "canaries" : "stable pods");
      return std::nullopt;
    }
    if (readings[kCanaryBad].has_nan || readings[kStableBad].has_nan) {
      if (own.verdict == Outlook::kUnknown) own.message = "`bad` gives NaN";
      return std::nullopt;
    }
    const BothSides sides{{whole(readings[kCanaryBad].increase), whole(readings[kCanaryTotal].increase)},
                          {whole(readings[kStableBad].increase), whole(readings[kStableTotal].increase)}};
    weigh(*own.comparison, sides, compare);
    if (const Outlook verdict = verdict_of(*own.comparison, tests_); verdict != Outlook::kUnknown)
      own.verdict = verdict;
    own.message = counts_in_words(own.comparison->counted);
    if (!readings[kCanaryBad].has_data && !readings[kStableBad].has_data) own.message += " (`bad` matches no series)";
    own.requests_needed.reset();
    if (own.verdict != Outlook::kUnknown) return sides;
    own.requests_needed = requests_needed(*own.comparison, compare, tests_);
    own.message += own.requests_needed
                       ? fmt::format("; a verdict needs about {} more on the canaries", *own.requests_needed)
                       : "; at these rates there is no verdict in sight";
    return sides;
  }

  void observe(const std::optional<BothSides>& sides, const std::string& otherwise) {
    SplitStatus& split = *status_.split;
    if (!sides) {
      if (split.verdict == Outlook::kUnknown) split.message = otherwise;
      return;
    }
    split.canary += sides->canary.total;
    split.total += sides->canary.total + sides->stable.total;
    split.looks += sides->canary.total > 0 || split.canary == 0 ? 1 : 0;
    const Outlook verdict = verdict_on_split(split, share_->weight);
    if (verdict == Outlook::kUnknown && split.verdict != Outlook::kUnknown) return;
    split.message =
        fmt::format("the canaries have had {} of {}, which {} {}%", split.canary, count_of(split.total, "request"),
                    verdict == Outlook::kPass   ? "fits"
                    : verdict == Outlook::kFail ? "does not fit"
                                                : "is too little to show",
                    share_->weight);
    if (verdict != Outlook::kUnknown) split = {verdict, split.message};
  }

  const Roles& roles_;
  const AnalysisSpec& spec_;
  AnalysisStatus& status_;
  const std::optional<Share>& share_;
  bool can_compare_ = false;
  bool can_ever_compare_ = false;
  Count tests_ = 1;
};

void take(const Samples& samples, std::size_t queries, Analyst& analyst, AnalysisStatus& status) {
  status.trouble = samples.readings ? "" : samples.readings.error().message;
  if (samples.is_given_up) status.read_until = samples.until;
  if (!samples.readings) return analyst.forget_the_thresholds();
  if (samples.readings->size() != queries) return;
  for (std::size_t interval = 0; interval < samples.readings->front().size(); ++interval) {
    std::vector<Reading> readings;
    for (const auto& of_a_query : *samples.readings) readings.push_back(of_a_query.at(interval));
    analyst.take_an_interval(readings);
  }
  status.read_until = samples.until;
}

}  // namespace

std::optional<Sampling> analyse(const Rollout& rollout, const Roles& roles, const AnalysisInputs& inputs, Advance& next,
                                Time now) {
  if (!rollout.spec) return std::nullopt;
  const std::string name = rollout.spec->settings.analysis.value_or("");
  std::optional<AnalysisStatus>& stored = next.status.analysis;
  if (stored && stored->name != name) stored.reset();
  if (name.empty() || !next.is_at_its_step || next.status.position.is_aborted || !inputs.spec) return std::nullopt;
  AnalysisStatus& status = stored ? *stored : stored.emplace(AnalysisStatus{.name = name, .began = now});
  const AnalysisSpec spec = inputs.spec->value_or(AnalysisSpec{});
  std::optional<Sampling> sampling;
  Analyst analyst(rollout, roles, spec, next, status);
  if (!*inputs.spec || roles.canary == nullptr || roles.stable == nullptr) {
    status.trouble = *inputs.spec ? "there is no canary" : inputs.spec->error().message;
    analyst.forget_the_thresholds();
    if (status.metrics.empty()) status.message = status.trouble;
  } else {
    if (!analyst.fits_the_spec() || status.read_until > now + spec.warm_up + spec.interval + spec.timeout)
      analyst.begin(now);
    sampling = {fmt::format("{} {} {}", status.spec, roles.canary->hash, format_time(status.began)), spec.prometheus,
                status.read_until, spec.interval, analyst.queries()};
    const auto& samples = inputs.samples;
    if (samples && samples->id == sampling->id && samples->from == status.read_until)
      take(*samples, sampling->queries.size(), analyst, status);
  }
  analyst.sum_up();
  const Time deadline = status.began + spec.warm_up + spec.timeout;
  status.is_overdue = now > deadline && status.verdict != Outlook::kFail && !status.lets_it_go_on();
  if (now <= deadline) next.wake_by(deadline + std::chrono::seconds(1));
  if (status.verdict == Outlook::kFail || (sampling && sampling->queries.empty())) return std::nullopt;
  return sampling;
}

}  // namespace inforce::rollout
