#include "areas/rollout/api/hold.h"

#include "areas/rollout/fixtures.h"
#include "support.h"

namespace inforce::rollout {
namespace {

TEST(Hold, Version1OpensWhole) {
  const Hold hold = Hold::of(Kind::kDeployment, held()).value();
  EXPECT_EQ(hold, (Hold{"u-3", 3, "f", "web-1", {{false, {6}, {10, true}}, 2, true}, false, "7"}));
  EXPECT_EQ(hold.annotation(), kHoldVersion1);
}

TEST(Hold, OneThatAnUndoCopiedBackIsNone) {
  Value workload = held();
  workload.ensure("metadata").erase("labels");
  workload.ensure("spec").erase("paused");
  EXPECT_FALSE(Hold::of(Kind::kDeployment, workload));
}

}  // namespace
}  // namespace inforce::rollout
