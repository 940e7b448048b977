#include "areas/rollout/plan/split.h"

#include "areas/rollout/fixtures.h"
#include "support.h"

namespace inforce::rollout {
namespace {

TEST(Split, RoundsUpAndLeavesOneStablePod) {
  EXPECT_EQ(split_for(amount("1%"), 28, {}), (Split{1, 27}));
  EXPECT_EQ(split_for(amount("1%"), 101, {}), (Split{2, 99}));
  EXPECT_EQ(split_for(amount("99%"), 8, {}), (Split{7, 1}));
  EXPECT_EQ(split_for(amount("100"), 4, {}), (Split{3, 1}));
  EXPECT_EQ(split_for(amount("100%"), 4, {}), (Split{4, 0}));
  EXPECT_EQ(split_for(amount("1%"), 1, {}), (Split{1, 1}));
  EXPECT_EQ(split_for(amount("1%"), 1, {.max_surge = {0}}), (Split{0, 1}));
  EXPECT_EQ(split_for(amount("5"), 0, {}), (Split{0, 0}));
}

}  // namespace
}  // namespace inforce::rollout
