#include "areas/limits/agent/drift_tracker.h"

#include "support.h"

namespace inforce::limits {
namespace {

using namespace std::chrono_literals;

TEST(DriftTracker, AFightIsForgottenOnlyAfterAnHourWithoutDrift) {
  DriftTracker tracker(30s);
  DriftTracker::Instant now;
  for (int repairs = 0; repairs < DriftTracker::kMostRepairs; ++repairs, now += 50min) {
    EXPECT_FALSE(tracker.is_contested("a"));
    EXPECT_EQ(tracker.note("a", now).ripe_at, now + 30s);
    tracker.note_repair("a", now);
    tracker.end_pass(now);
  }
  tracker.note("a", now + 9h);
  tracker.end_pass(now + 9h);
  EXPECT_TRUE(tracker.is_contested("a"));
  tracker.end_pass(now + 11h);
  EXPECT_EQ(tracker.size(), 0U);
}

}  // namespace
}  // namespace inforce::limits
