#include "areas/rollout/check/step_comparison.h"

#include "support.h"

namespace inforce::rollout {
namespace {

TEST(StepComparison, ArgosOwnRoundingIsNoDrift) {
  const Value rollout = yaml(
      "{spec: {replicas: 10, strategy: {canary: {steps: [{setWeight: 14}, {pause: {}}]}}}, status: {stableRS: a, "
      "currentPodHash: b, currentStepIndex: 1}}");
  const auto is_right = [&](Count canaries, Count stable) {
    const std::vector<PodSet> sets{{.hash = "a", .replicas = stable}, {.hash = "b", .replicas = canaries}};
    const StepComparison comparison = ok(compare_under_argo(rollout, sets)).value();
    return comparison.canaries.is_right && comparison.total.is_right;
  };
  EXPECT_TRUE(is_right(1, 9) && is_right(2, 8) && is_right(2, 9));
  EXPECT_FALSE(is_right(0, 10) || is_right(3, 7) || is_right(2, 10));
}

}  // namespace
}  // namespace inforce::rollout
