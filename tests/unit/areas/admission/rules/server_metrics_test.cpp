#include "areas/admission/rules/server_metrics.h"

#include "support.h"

namespace inforce::admission {
namespace {

TEST(ServerMetrics, AProcessIsKnownByItsStartAlone) {
  MetricFilter filter({kStartTimeMetric});
  ok(filter.feed("# HELP process_start_time_seconds 1\nprocess_start_time_seconds_total 5\nprocess_start_ti"));
  ok(filter.feed("me_seconds 1.70406720025e+09\n"));
  const ServerProcess process = process_in(filter).value();
  EXPECT_EQ(process.text(), "2024-01-01T00:00:00.25Z");
  EXPECT_FALSE(process.is({process.centiseconds + 1}));
  EXPECT_FALSE(process.is({process.centiseconds + 100}));
  EXPECT_TRUE((ServerProcess{500, true}.is({600, true})));
}

}  // namespace
}  // namespace inforce::admission
