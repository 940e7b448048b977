#include "base/async/event_loop.h"

#include "support.h"

namespace inforce {
namespace {

TEST(EventLoop, FiresTimersUnlessCancelled) {
  EventLoop loop;
  std::vector<int> fired;
  loop.after(Duration(3), [&] { fired.push_back(3); });
  loop.cancel(loop.after(Duration(2), [&] { fired.push_back(2); }));
  loop.after(Duration(0), [&] { fired.push_back(0); });
  loop.run_for(Duration(4));
  EXPECT_THAT(fired, testing::UnorderedElementsAre(0, 3));
}

}  // namespace
}  // namespace inforce
