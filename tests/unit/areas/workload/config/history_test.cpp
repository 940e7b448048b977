#include "areas/workload/config/history.h"

#include <fmt/format.h>

#include "property.h"
#include "support.h"

namespace inforce::workload {
namespace {

using Outcome = Comparison::Kind;

Time second(int number) { return Time(std::chrono::seconds(1'700'000'000 + number)); }

// As Helm writes it: one manager has the key and the labels.
ConfigVersion written(int at, int value, int seen) {
  return ConfigVersion::read(
      yaml(fmt::format(R"({{data: {{mode: v{}}}, metadata: {{uid: u, resourceVersion: "{}", creationTimestamp: "{}",
      managedFields: [{{manager: helm, operation: Update, time: "{}", fieldsV1: {{"f:data": {{"f:mode": {{}}}}, "f:metadata": {{"f:labels": {{}}}}}}}}]}}}})",
                       value, at, format_time(second(0)), format_time(second(at)))),
      second(seen));
}

Reading started_at(int at) { return {second(at - 1), second(at), "mode"}; }

TEST(ConfigHistory, NeverCallsAStaleValueTheSameAndIsExactWithTheWholePast) {
  expect_property([] {
    const int count = *rc::gen::resize(100, rc::gen::inRange(1, 7));
    const auto values = *rc::gen::container<std::vector<int>>(count, rc::gen::element(0, 1, 2));
    const int read = *rc::gen::resize(100, rc::gen::inRange(0, count));
    const bool is_stale = values.at(read) != values.back();
    ConfigHistory history;
    history.add(written(10 * (count - 1), values.back(), 100));
    for (int known = count - 1;; --known) {
      const Comparison found = history.compare(started_at(10 * read + 5), true);
      RC_ASSERT(found.kind != Outcome::kSame || !is_stale);
      if (known == read) {
        RC_ASSERT(found.kind == (is_stale ? Outcome::kChanged : Outcome::kSame));
        return;
      }
      RC_ASSERT(!found.knows_what_was_read);
      history.link(written(10 * (known - 1), values.at(known - 1), 100));
    }
  });
}

TEST(ConfigHistory, AChangeInTheSecondOfTheStartIsOnlyADoubt) {
  ConfigHistory history;
  history.add(written(10, 1, 100));
  history.link(written(0, 0, 100));
  EXPECT_EQ(history.compare(started_at(9), true).kind, Outcome::kChanged);
  EXPECT_EQ(history.compare(started_at(10), true).kind, Outcome::kWritten);
  EXPECT_EQ(history.compare(started_at(11), true).kind, Outcome::kSame);
}

TEST(ConfigHistory, WithoutTimesOnlyWhatWasSeenCounts) {
  ConfigHistory history;
  history.add(written(0, 0, 20));
  EXPECT_EQ(history.compare(started_at(10), false).kind, Outcome::kUntimed);
  EXPECT_EQ(history.compare(started_at(30), false).kind, Outcome::kSame);
  ConfigVersion changed = written(0, 1, 40);
  changed.revision = 30;
  history.add(changed);
  EXPECT_EQ(history.compare(started_at(10), false).kind, Outcome::kChanged);
  EXPECT_EQ(history.compare(started_at(30), false).kind, Outcome::kUntimed);
}

}  // namespace
}  // namespace inforce::workload
