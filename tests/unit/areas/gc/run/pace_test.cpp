#include "areas/gc/run/pace.h"

#include "support.h"

namespace inforce::gc {
namespace {

TEST(Pace, KeepsToRatesThatAreNoWholeMilliseconds) {
  for (const int rate : {1, 5, 7, 600, 999, 3000}) {
    Pace pace(rate);
    Pace::Clock::time_point now{std::chrono::hours(1)};
    const auto end = now + std::chrono::seconds(10);
    int count = 0;
    for (; (now += pace.wait_from(now)) < end; ++count) pace.take(now);
    EXPECT_NEAR(count, 10 * rate, 1 + rate / 400.0) << rate;
  }
}

}  // namespace
}  // namespace inforce::gc
