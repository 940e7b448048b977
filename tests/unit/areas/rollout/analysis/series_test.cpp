#include "areas/rollout/analysis/series.h"

#include <fmt/ranges.h>

#include "support.h"

namespace inforce::rollout {
namespace {

// Two intervals of 10 s, from 100.
Result<std::vector<Reading>> readings_of(std::initializer_list<const char*> series, const char* more = "") {
  std::vector<std::string> all;
  for (const char* values : series) all.push_back(fmt::format(R"({{"metric":{{"pod":"a"}},"values":[{}]}})", values));
  return read_series(fmt::format(R"({{"status":"success"{},"data":{{"resultType":"matrix","result":[{}]}}}})", more,
                                 fmt::join(all, ",")),
                     Time(std::chrono::seconds(100)), std::chrono::seconds(10), 2);
}

std::vector<double> increases_of(std::initializer_list<const char*> series) {
  std::vector<double> increases;
  for (const Reading& reading : ok(readings_of(series))) increases.push_back(reading.increase);
  return increases;
}

TEST(Series, ACountersIncreaseSurvivesAResetAGapAndItsBirth) {
  EXPECT_THAT(increases_of({R"([100,"50"],[110,"57"],[120,"3"])"}), ElementsAre(7, 3));
  EXPECT_THAT(increases_of({R"([80,"1000"],[120,"1009"])"}), ElementsAre(0, 9));
  EXPECT_THAT(increases_of({R"([120,"2"])", R"([100,"5"],[110,"6"])"}), ElementsAre(1, 2));
}

TEST(Series, EverySeriesCountsAndOneNanSpoilsTheReading) {
  const auto readings = ok(readings_of({R"([110,"1"],[120,"1"])", R"([110,"+Inf"],[120,"NaN"])"}));
  EXPECT_TRUE(readings[0].has_data && !readings[0].had_data && readings[0].least == 1 && readings[0].most > 1e300);
  EXPECT_FALSE(readings[1].has_data);
  EXPECT_FALSE(ok(readings_of({}))[0].has_data);
}

TEST(Series, AnAnswerInPartOrFromSomethingElseIsNone) {
  EXPECT_THAT(error_of(readings_of({}, R"(,"warnings":["store 2 is down"])")), HasSubstr("store 2 is down"));
  for (const char* text : {"<html>", "[]", "{}", R"({"status":"error"})"})
    EXPECT_THAT(error_of(read_series(text, Time(), std::chrono::seconds(1), 1)), HasSubstr("not that of a Prometheus"));
}

}  // namespace
}  // namespace inforce::rollout
