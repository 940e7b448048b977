#include "areas/rollout/webhook/guard.h"

#include "areas/rollout/api/fingerprint.h"
#include "areas/rollout/fixtures.h"
#include "support.h"

namespace inforce::rollout {
namespace {

TEST(Guard, OnlyTheControllerEndsAHold) {
  Value sent = held();
  sent.erase("metadata");
  EXPECT_EQ(guard(Kind::kDeployment, held(), sent, false).hold, Hold::of(Kind::kDeployment, held()));
  EXPECT_TRUE(guard(Kind::kDeployment, held(), sent, false).is_managed);
  EXPECT_EQ(guard(Kind::kDeployment, held(), sent, true).restored, Hold::of(Kind::kDeployment, held())->saved);
}

TEST(Guard, AWishOfTheUsersSurvivesASecondCall) {
  Value sent = held();
  sent.ensure("spec").ensure("strategy").set("rollingUpdate", yaml("maxSurge: 2"));
  const Hold first = guard(Kind::kDeployment, held(), sent, false).hold.value();
  EXPECT_EQ(first.saved.strategy, (Strategy{false, {2}, {10, true}}));
  sent = held();
  sent.ensure("metadata").ensure("annotations").set(kHoldAnnotation, first.annotation());
  EXPECT_EQ(guard(Kind::kDeployment, held(), sent, false).hold, first);
}

}  // namespace
}  // namespace inforce::rollout
