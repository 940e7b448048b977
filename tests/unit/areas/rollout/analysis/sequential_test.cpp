// Seeded releases of three steps, at 200 requests a second with 0.5% errors, and a reading every 30 s.
#include "areas/rollout/analysis/sequential.h"

#include <fmt/format.h>

#include <random>

#include "support.h"

namespace inforce::rollout {
namespace {

constexpr int kReleases = 2000;
constexpr double kRequestsInAnInterval = 6000;
constexpr double kUsualRate = 0.005;
constexpr std::array kShares{0.1, 0.25, 0.5};
constexpr int kIntervalsInAPause = 10;
constexpr int kIntervalsToTheTimeout = 60;
constexpr int kIntervalsInADay = 2880;
// Halfway between the two rates that are to be told apart.
constexpr double kFixedThreshold = 0.0075;

struct Weather {
  const char* name;
  double burst_size = 1;     // on average; a burst hits one side
  double outage_chance = 0;  // of an interval in which both sides fail up to 30% more of their requests
};

class Requests {
 public:
  Requests(const Weather& weather, double ratio) : weather_(weather), ratio_(ratio) {}

  BothSides next(double share) {
    const double outage = std::bernoulli_distribution(weather_.outage_chance)(random_)
                              ? std::uniform_real_distribution(0.0, 0.3)(random_)
                              : 0;
    const RequestCounts canary = side(share, kUsualRate * ratio_, outage);
    return {canary, side(1 - share, kUsualRate, outage)};
  }

 private:
  Count poisson(double mean) { return mean > 0 ? std::poisson_distribution<Count>(mean)(random_) : 0; }

  RequestCounts side(double share, double rate, double outage) {
    const Count total = poisson(kRequestsInAnInterval * share);
    const Count bursts = poisson(static_cast<double>(total) * rate / weather_.burst_size);
    Count bad = bursts + poisson(static_cast<double>(total) * outage);
    for (Count burst = 0; burst < bursts && weather_.burst_size > 1; ++burst)
      bad += std::geometric_distribution<Count>(1 / weather_.burst_size)(random_);
    return {std::min(bad, total), total};
  }

  Weather weather_;
  double ratio_;
  std::mt19937_64 random_{16};  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same releases in every run
};

struct Outcome {
  bool has_failed = false;
  bool was_late = false;  // a step was held at its timeout, and judged on
};

Outcome by_the_sequential_test(Requests& requests) {
  Outcome outcome;
  for (const double share : kShares) {
    Comparison comparison;
    bool has_passed = false;
    for (int interval = 0; interval < kIntervalsInAPause || !has_passed; ++interval) {
      if (interval == kIntervalsInADay) return outcome;
      outcome.was_late = outcome.was_late || interval == kIntervalsToTheTimeout;
      weigh(comparison, requests.next(share), Compare{});
      const Outlook verdict = verdict_of(comparison, kShares.size());
      if (verdict == Outlook::kFail) return {true, outcome.was_late};
      has_passed = has_passed || verdict == Outlook::kPass;
    }
  }
  return outcome;
}

template <int kInARow>
Outcome by_a_threshold(Requests& requests) {
  for (const double share : kShares) {
    for (int interval = 0, breaches = 0; interval < kIntervalsInAPause; ++interval) {
      const RequestCounts canary = requests.next(share).canary;
      breaches =
          static_cast<double>(canary.bad) > kFixedThreshold * static_cast<double>(canary.total) ? breaches + 1 : 0;
      if (breaches == kInARow) return {true};
    }
  }
  return {};
}

struct Percentages {
  double failed = 0;
  double late = 0;
};

Percentages outcomes(Outcome (*judge)(Requests&), const Weather& weather, double ratio) {
  Requests requests(weather, ratio);
  Percentages all;
  for (int release = 0; release < kReleases; ++release) {
    const Outcome outcome = judge(requests);
    all.failed += outcome.has_failed ? 100.0 / kReleases : 0;
    all.late += outcome.was_late ? 100.0 / kReleases : 0;
  }
  return all;
}

TEST(SequentialTest, FailsFewHealthyReleasesAndCatchesADoubledRate) {
  for (const Weather& weather :
       {Weather{"lone errors"}, {"outages", 1, 0.05}, {"bursts", 4}, {"bursts and outages", 4, 0.05}}) {
    const Percentages healthy = outcomes(&by_the_sequential_test, weather, 1);
    const Percentages doubled = outcomes(&by_the_sequential_test, weather, 2);
    fmt::print(
        "{:<18}  sequential: {:.2f}% of healthy fail, {:.1f}% are late; {:.1f}% of doubled are caught, {:.1f}% late",
        weather.name, healthy.failed, healthy.late, doubled.failed, doubled.late);
    for (const auto& [name, judge] :
         {std::pair("one breach", &by_a_threshold<1>), {"three in a row", &by_a_threshold<3>}})
      fmt::print(" | {}: {:.1f}%, {:.1f}%", name, outcomes(judge, weather, 1).failed,
                 outcomes(judge, weather, 2).failed);
    fmt::print("\n");
    EXPECT_LE(healthy.failed, 1) << weather.name;
    EXPECT_GE(doubled.failed, 95) << weather.name;
    EXPECT_LE(healthy.late, weather.burst_size > 1 ? 40 : 1) << weather.name;
  }
}

Comparison after(int intervals, const BothSides& sides, const Compare& compare = {}) {
  Comparison comparison;
  for (int interval = 0; interval < intervals; ++interval) weigh(comparison, sides, compare);
  return comparison;
}

TEST(SequentialTest, NoOneIntervalDecides) {
  Comparison comparison = after(3, {{0, 10}, {0, 990}});
  weigh(comparison, {{100'000, 100'000}, {0, 9'900'000}}, {});
  EXPECT_EQ(verdict_of(comparison, 1), Outlook::kUnknown);
  EXPECT_EQ(verdict_of(after(3, {{0, 1'000'000}, {0, 1'000'000}}), 1), Outlook::kUnknown);
}

TEST(SequentialTest, AnOutageThatEndsLaterOnOneSideNeitherDelaysNorHastensAPass) {
  const BothSides calm{{10, 100}, {10, 100}};
  for (const BothSides& end : {calm, {{60, 100}, {10, 100}}, {{10, 100}, {60, 100}}}) {
    const AnalysisStatus stored{.metrics = {{.comparison = after(4, {{60, 100}, {60, 100}})}}};
    Comparison comparison = AnalysisStatus::read(stored.to_value()).metrics.at(0).comparison.value_or(Comparison{});
    weigh(comparison, end, {});
    int intervals = 0;
    for (; intervals < 100 && verdict_of(comparison, 1) == Outlook::kUnknown; ++intervals) weigh(comparison, calm, {});
    EXPECT_EQ(verdict_of(comparison, 1), Outlook::kPass);
    EXPECT_EQ(intervals, 5) << end.canary.bad << " and " << end.stable.bad;
  }
}

TEST(SequentialTest, WithNoErrorsOnlyTheCeilingPassesAndItSaysWhen) {
  const Compare one_percent{.ceiling = 0.01};
  const BothSides quiet{{0, 50}, {0, 450}};
  EXPECT_EQ(requests_needed(after(4, quiet, one_percent), one_percent, 1), 519 - 200);
  EXPECT_EQ(verdict_of(after(10, quiet, one_percent), 1), Outlook::kUnknown);
  EXPECT_EQ(verdict_of(after(11, quiet, one_percent), 1), Outlook::kPass);
  EXPECT_EQ(verdict_of(after(1000, quiet, {.ceiling = 0}), 1), Outlook::kUnknown);
}

TEST(SequentialTest, CanariesWithoutRequestsNeverPass) {
  EXPECT_EQ(verdict_of(after(1000, {{0, 0}, {50, 1000}}), 1), Outlook::kUnknown);
}

TEST(SequentialTest, ASplitFitsItsWeightOrDoesNot) {
  EXPECT_EQ(verdict_on_split({.canary = 210, .total = 1000, .looks = 6}, 20), Outlook::kPass);
  EXPECT_EQ(verdict_on_split({.canary = 600, .total = 1000, .looks = 6}, 20), Outlook::kFail);
  EXPECT_EQ(verdict_on_split({.canary = 0, .total = 5000, .looks = 6}, 1), Outlook::kFail);
  EXPECT_EQ(verdict_on_split({.canary = 1, .total = 100, .looks = 6}, 1), Outlook::kUnknown);
}

}  // namespace
}  // namespace inforce::rollout
