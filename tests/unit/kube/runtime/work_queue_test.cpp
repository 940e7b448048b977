#include "kube/runtime/work_queue.h"

#include "support.h"

namespace inforce {
namespace {

class Queue : public testing::Test {
 protected:
  void turn() { loop_.run_for(Duration(5)); }

  EventLoop loop_;
  std::vector<std::string> started_;
  WorkQueue queue_{loop_, 2, [this](const std::string& key) { started_.push_back(key); }};
};

TEST_F(Queue, BoundsTheWorkAndNeverRunsAKeyTwiceAtOnce) {
  for (const char* key : {"a", "a", "b", "c"}) queue_.add(key);
  turn();
  queue_.add("a");
  turn();
  EXPECT_THAT(started_, ElementsAre("a", "b"));
  queue_.done("a");
  queue_.done("b");
  turn();
  EXPECT_THAT(started_, ElementsAre("a", "b", "c", "a"));
}

TEST_F(Queue, AnAddWakesASleeperButDoesNotCutABackoffShort) {
  for (const char* key : {"a", "b"}) queue_.add(key);
  turn();
  queue_.failed("a", 20);
  queue_.done("b", std::chrono::hours(1));
  for (const char* key : {"a", "b"}) queue_.add(key);
  turn();
  EXPECT_THAT(started_, ElementsAre("a", "b", "b"));
  queue_.failed("b", 0);
  loop_.run_until([&] { return started_.size() == 4; });
  EXPECT_EQ(started_.back(), "b");
}

}  // namespace
}  // namespace inforce
