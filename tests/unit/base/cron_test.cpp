#include "base/cron.h"

#include "support.h"

namespace inforce {
namespace {

// That day is a Wednesday.
std::string due(std::string_view schedule, std::string_view zone = "UTC") {
  const auto time = ok(Cron::parse(schedule, zone)).due_after(*parse_time("2024-05-01T10:00:05Z"));
  return time ? format_time(*time) : "never";
}

TEST(Cron, ComesWhenKubernetesWouldRunIt) {
  EXPECT_EQ(due("@hourly"), "2024-05-01T11:00:00Z");
  EXPECT_EQ(due("5/20 * * * ?"), "2024-05-01T10:05:00Z");
  EXPECT_EQ(due("30 2 * JUN-aug mon,FRI"), "2024-06-03T02:30:00Z");
  EXPECT_EQ(due("0 0 13 * 5"), "2024-05-03T00:00:00Z");
  EXPECT_EQ(due("0 0 */10 * 5"), "2024-05-03T00:00:00Z");
  EXPECT_EQ(due("0 0 */1 * 6"), "2024-05-04T00:00:00Z");
  EXPECT_EQ(due("0 0 29 2 *"), "2028-02-29T00:00:00Z");
  EXPECT_EQ(due("@every 1h30m"), "2024-05-01T11:30:05Z");
  EXPECT_EQ(due("0 0 31 2 *"), "never");
}

TEST(Cron, IsNeverEarlyInAZoneThatIsNotKnown) {
  EXPECT_EQ(due("@hourly", ""), "2024-05-01T11:00:00Z");
  EXPECT_EQ(due("0 3 * * *", "Asia/Kolkata"), "2024-05-02T11:00:00Z");
  EXPECT_EQ(due("CRON_TZ=UTC 0 3 * * *", ""), "2024-05-02T03:00:00Z");
}

TEST(Cron, RefusesWhatKubernetesRefuses) {
  for (const char* text :
       {"", "* * * *", "60 * * * *", "* * * * 7", "*/0 * * * *", "5-1 * * * *", "1-2-3 * * * *", "@often"})
    EXPECT_FALSE(Cron::parse(text, "")) << text;
}

}  // namespace
}  // namespace inforce
