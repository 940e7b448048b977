#include "check/conclusion.h"

#include "check/finding.h"
#include "support.h"

namespace inforce {
namespace {

TEST(Conclusion, InForceTakesAnObservation) {
  static_assert(!std::is_constructible_v<Conclusion, Verdict> &&
                !std::is_constructible_v<Conclusion, Verdict, Evidence>);
  EXPECT_EQ(Finding{}.verdict(), Verdict::kUnknown);
  EXPECT_EQ(Conclusion::in_force(Basis::kMeasured, "").verdict(), Verdict::kUnknown);
}

TEST(Conclusion, PendingTakesADeadlineAndThenIsDrift) {
  using std::chrono::hours;
  const Time now{hours(100)};
  EXPECT_EQ(Conclusion::pending({now - hours(1), hours(1), now}).verdict(), Verdict::kPending);
  EXPECT_EQ(Conclusion::pending({now - hours(1), hours(2), now}).deadline(), now + hours(1));
  EXPECT_EQ(Conclusion::pending({now - hours(2), hours(1), now}).verdict(), Verdict::kDrift);
  EXPECT_EQ(Conclusion::pending({std::nullopt, hours(1), now}).verdict(), Verdict::kUnknown);
  EXPECT_EQ(Conclusion::pending({now + hours(1), hours(1), now}).verdict(), Verdict::kUnknown);
}

}  // namespace
}  // namespace inforce
