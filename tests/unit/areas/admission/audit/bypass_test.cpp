#include "areas/admission/audit/bypass.h"

#include "support.h"

namespace inforce::admission {
namespace {

using std::chrono::seconds;

TEST(Bypass, AnObjectIsOlderOnlyByMoreThanAMinute) {
  const Time changed = *parse_time("2024-01-01T00:10:00Z");
  const auto verdict = [&](seconds age) {
    return judge_replayed({.created = changed - age, .refusal = Refusal{Refusal::Cause::kWebhookDenied}},
                          {.changed = changed}, "user")
        .verdict();
  };
  EXPECT_EQ(verdict(seconds(-5)), Verdict::kDrift);
  EXPECT_EQ(verdict(seconds(60)), Verdict::kDrift);
  EXPECT_EQ(verdict(seconds(61)), Verdict::kWarning);
}

}  // namespace
}  // namespace inforce::admission
