#include "check/monitor/episodes.h"

#include "check/fixtures.h"
#include "check/monitor/gauges.h"
#include "check/monitor/policy_report.h"

namespace inforce::monitor {
namespace {

Finding drift_in(const std::string& namespace_name, int number) {
  Finding one = finding(Verdict::kDrift, std::to_string(number));
  one.object.namespace_name = namespace_name;
  return one;
}

TEST(Episodes, OneNamespacesFloodDoesNotHideAnothersFinding) {
  Notices now;
  for (int number = 0; number < 500; ++number) now.all.push_back(Notice::of(drift_in("loud", number)));
  now.all.push_back(Notice::of(drift_in("quiet", 0)));
  Episodes episodes;
  EXPECT_EQ(episodes.advance(now, 2).at(1).notice.object.namespace_name, "quiet");
  EXPECT_EQ(episodes.advance(now, 1000).size(), 499);
  EXPECT_THAT(episodes.advance(now, 1000), IsEmpty());
  EXPECT_THAT(episodes.advance({.failed_areas = {"limits"}}, 1000), IsEmpty());
  EXPECT_THAT(wanted_reports(now, {}, "").at("loud").back().message, HasSubstr("200 more findings did not fit"));
}

TEST(Episodes, AnEndComesBeforeABeginningOnTheSameObject) {
  const auto of_type = [](const char* type) {
    return Notices{{{.check = "gc/policy-sync", .verdict = Verdict::kDrift, .type = type}}};
  };
  Episodes episodes;
  episodes.advance(of_type("field-changed"), 10);
  const auto changes = episodes.advance(of_type("last-run-overdue"), 10);
  ASSERT_EQ(changes.size(), 2);
  EXPECT_TRUE(changes[0].has_ended && !changes[1].has_ended);
}

TEST(PolicyReports, AnAgeAloneIsNoChange) {
  const auto with_reason = [](const char* reason) { return std::vector{Notice{.message = reason}}; };
  EXPECT_FALSE(differ(with_reason("paused for 12m, at 2 pods"), with_reason("paused for 3h, at 2 pods")));
  EXPECT_TRUE(differ(with_reason("paused for 12m, at 2 pods"), with_reason("paused for 12m, at 3 pods")));
}

TEST(Gauges, DoNotGrowWithTheCluster) {
  const auto lines_for = [](int namespaces) {
    Report report;
    for (int number = 0; number < namespaces; ++number) report.add(drift_in(std::to_string(number), number));
    return split(gauges_of(report), '\n').size();
  };
  EXPECT_EQ(lines_for(101), lines_for(3000));
}

}  // namespace
}  // namespace inforce::monitor
