#include "areas/rollout/analysis/sequential.h"

#include <cmath>

#include "base/optional.h"

namespace inforce::rollout {
namespace {

constexpr double kUnit = 1e6;
// The ratios that are bet on. The low ones are also the careful bets that errors in bursts call for.
constexpr std::array<double, 5> kRatios{1.1, 1.3, 2, 4, 10};
// Scrapes of two pods never cover quite the same time, so the start of an outage may show on one side first.
constexpr double kLargestGain = 8;
constexpr double kLargestStake = 0.9;
// The evidence for passing that one interval can give, as a part of what is needed.
constexpr double kLargestStride = 0.2;
constexpr double kLargestUnrest = 50;
// An interval is an outage if the stable side errs this many times as often as usual, or this often at all.
constexpr double kOutageRatio = 4;
constexpr double kOutageRate = 0.25;
constexpr double kMostEvidence = 1000;

double real(Count count) { return static_cast<double>(count); }
double evidence(Count stored) { return real(stored) / kUnit; }
double rate_of(RequestCounts counts) { return counts.total > 0 ? real(counts.bad) / real(counts.total) : 0; }
double needed_to_pass() { return -std::log(kRiskOfPassing); }
double needed_to_fail(Count tests) { return std::log(real(tests) / kRiskOfFailing); }

void add(Count& stored, double more) {
  stored = std::llround(std::clamp(evidence(stored) + more, -kMostEvidence, kMostEvidence) * kUnit);
}

// That an error is a canary's, if they get that share of the requests and err `ratio` times as often.
double chance(double share, double ratio) { return ratio * share / ((ratio * share) + 1 - share); }

// The logarithm of how much likelier the counts are if each is the first's with chance `one`, than with `other`.
double log_ratio(double first, double second, double one, double other) {
  return (first * std::log(one / other)) + (second * std::log((1 - one) / (1 - other)));
}

// If both sides are alike, the canaries' part of the errors is expected to be their part of the requests. That holds
// however the errors cluster, and in an outage too. For a lone error this bet is the likelihood ratio.
double gain_of_a_bet(double canary_errors, double errors, double share, double ratio) {
  const double stake_on_one = (chance(share, ratio) - share) / (1 - share);
  const double stake = std::min(1 - std::pow(1 - stake_on_one, errors), kLargestStake);
  return std::log(std::min(1 + (stake * ((canary_errors / (errors * share)) - 1)), kLargestGain));
}

double evidence_for_worse(const Comparison& comparison) {
  const double most = evidence(std::ranges::max(comparison.for_worse));
  double sum = 0;
  for (const Count one : comparison.for_worse) sum += std::exp(evidence(one) - most);
  return most + std::log(sum / real(std::ssize(kRatios)));
}

// How many times the variance of lone errors the stable side shows. Errors in bursts are worth that much less.
double dispersion(const Comparison& comparison) {
  return comparison.calm_looks > 1 ? std::max(evidence(comparison.unrest), 1.0) : 1;
}

bool is_an_outage(const Comparison& comparison, const BothSides& sides) {
  if (rate_of(sides.stable) > kOutageRate && rate_of(sides.canary) > kOutageRate) return true;
  const double usual = real(comparison.calm.bad + 1) / real(comparison.calm.total + 1) * real(sides.stable.total);
  return real(sides.stable.bad) > (kOutageRatio * usual) + kLargestUnrest;
}

void note_calm(Comparison& comparison, RequestCounts stable) {
  const RequestCounts last = std::exchange(comparison.last, stable);
  comparison.calm += stable;
  ++comparison.calm_looks;
  if (last.total <= 0 || comparison.calm.bad == 0 || comparison.calm_looks < 2) return;
  const double variance = rate_of(comparison.calm) * ((1 / real(last.total)) + (1 / real(stable.total)));
  const double unrest = std::min(std::pow(rate_of(stable) - rate_of(last), 2) / variance, kLargestUnrest);
  add(comparison.unrest, (unrest - evidence(comparison.unrest)) / real(comparison.calm_looks - 1));
}

double gain_for_equal(const BothSides& sides, const Compare& compare) {
  const double share = real(sides.canary.total) / real(sides.canary.total + sides.stable.total);
  return log_ratio(real(sides.canary.bad), real(sides.stable.bad), share, chance(share, compare.worse_by));
}

double gain_for_low(RequestCounts canary, const Compare& compare) {
  if (compare.ceiling <= 0) return 0;
  return log_ratio(real(canary.bad), real(canary.total - canary.bad), compare.ceiling / 4, compare.ceiling);
}

}  // namespace

void weigh(Comparison& comparison, const BothSides& interval, const Compare& compare) {
  comparison.counted.canary += interval.canary;
  comparison.counted.stable += interval.stable;
  comparison.unjudged.canary += interval.canary;
  comparison.unjudged.stable += interval.stable;
  if (comparison.unjudged.canary.total == 0 || comparison.unjudged.stable.total == 0) return;
  BothSides sides = std::exchange(comparison.unjudged, {});
  for (RequestCounts* side : {&sides.canary, &sides.stable}) side->bad = std::min(side->bad, side->total);
  ++comparison.looks;
  const double share = real(sides.canary.total) / real(sides.canary.total + sides.stable.total);
  const double errors = real(sides.canary.bad + sides.stable.bad);
  for (std::size_t index = 0; index < kRatios.size() && errors > 0; ++index)
    add(comparison.for_worse.at(index), gain_of_a_bet(real(sides.canary.bad), errors, share, kRatios.at(index)));
  // An outage would drown the difference, and so pass a canary that is worse. Its end may show on one side a scrape
  // later than on the other, so the next interval is left out too.
  const bool follows_an_outage = std::exchange(comparison.was_in_an_outage, is_an_outage(comparison, sides));
  if (follows_an_outage || comparison.was_in_an_outage) return;
  note_calm(comparison, sides.stable);
  const double stride = kLargestStride * needed_to_pass() * dispersion(comparison);
  add(comparison.for_equal, std::min(gain_for_equal(sides, compare), stride));
  add(comparison.for_low, std::min(gain_for_low(sides.canary, compare), stride));
}

Outlook verdict_of(const Comparison& comparison, Count tests) {
  if (comparison.looks < kFewestLooks) return Outlook::kUnknown;
  if (evidence_for_worse(comparison) >= needed_to_fail(tests)) return Outlook::kFail;
  const double best = evidence(std::max(comparison.for_equal, comparison.for_low));
  return best >= needed_to_pass() * dispersion(comparison) ? Outlook::kPass : Outlook::kUnknown;
}

std::optional<Count> requests_needed(const Comparison& comparison, const Compare& compare, Count tests) {
  const double requests = real(comparison.counted.canary.total);
  if (comparison.looks == 0 || requests == 0)
    return compare.ceiling > 0 ? std::optional<Count>(std::ceil(needed_to_pass() / gain_for_low({0, 1}, compare)))
                               : std::nullopt;
  std::optional<double> fewest;
  const double to_pass = needed_to_pass() * dispersion(comparison);
  for (const auto& [has, needs] : {std::pair(evidence_for_worse(comparison), needed_to_fail(tests)),
                                   {evidence(comparison.for_equal), to_pass},
                                   {evidence(comparison.for_low), to_pass}}) {
    const double more = std::clamp((needs - has) / has * requests, 1.0, 1e12);
    if (has > 0) fewest = lesser(fewest, more);
  }
  return fewest ? std::optional<Count>(std::ceil(*fewest)) : std::nullopt;
}

Outlook verdict_on_split(const SplitStatus& counts, Count weight) {
  const double share = real(weight) / 100;
  const auto against = [&](double ratio) {
    return log_ratio(real(counts.canary), real(counts.total - counts.canary), share, chance(share, ratio));
  };
  const double weakest = std::min(against(0.5), against(2));
  if (counts.looks >= kFewestLooks && weakest >= needed_to_pass()) return Outlook::kPass;
  // Over few intervals, the sides' scrapes may cover different lengths of time.
  return counts.looks >= 2 * kFewestLooks && -weakest >= 2 * needed_to_pass() ? Outlook::kFail : Outlook::kUnknown;
}

}  // namespace inforce::rollout
