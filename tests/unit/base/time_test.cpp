#include "base/time.h"

#include "support.h"

namespace inforce {
namespace {

TEST(Time, ParsesRfc3339) {
  EXPECT_EQ(parse_time("2024-02-29T12:00:00Z")->time_since_epoch().count(), 1'709'208'000);
  EXPECT_EQ(format_time(*parse_time("2024-03-01T01:30:00.123456+02:00")), "2024-02-29T23:30:00Z");
  for (const char* text : {"", "2023-02-29T00:00:00Z", "2024-01-01T24:00:00Z", "2024-01-01T00:00:00", "2024-01-01"}) {
    EXPECT_FALSE(parse_time(text).has_value()) << text;
  }
}

TEST(Time, ParsesDurationsAsKubectlDoes) {
  EXPECT_EQ(ok(parse_duration("1m30s")).count(), 90'000);
  EXPECT_EQ(ok(parse_duration("0.5s")).count(), 500);
  EXPECT_EQ(ok(parse_duration("7")).count(), 7000);
  EXPECT_EQ(ok(parse_duration("0")).count(), 0);
  EXPECT_EQ(ok(parse_duration("1ns")).count(), 1);
  for (const char* text : {"", "s", "-1s", "-1", "1d", "1.5", "99999999999h"})
    EXPECT_FALSE(parse_duration(text).has_value()) << text;
}

}  // namespace
}  // namespace inforce
