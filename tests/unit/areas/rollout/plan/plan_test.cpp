#include "areas/rollout/plan/plan.h"

#include "support.h"

namespace inforce::rollout {
namespace {

TEST(Plan, AtZeroTheStableVersionIsTheOneFromBeforeTheChange) {
  const Workload workload{.fingerprint = "b", .hold = Hold{.from = "a"}};
  const std::vector<PodSet> sets{
      {.fingerprint = "a", .revision = 1}, {.fingerprint = "c", .revision = 2}, {.fingerprint = "b", .revision = 3}};
  EXPECT_EQ(choose_stable(workload, sets)->fingerprint, "a");
}

TEST(Plan, NothingMovesBeforeTheBuiltInControllerHasSeenTheHold) {
  Observed observed{
      {{.finalizers = {std::string(kFinalizer)}, .spec = Spec{{{kAllPods}}}}},
      Workload{.observed_generation = 3, .is_managed = true, .is_paused = true, .hold = Hold{.generation = 3}}};
  observed.rollouts[0].status = decide(observed, {}).status;
  EXPECT_EQ(decide(observed, {}).name(), DoNothing::kName);
  observed.workload->observed_generation = 4;
  EXPECT_EQ(decide(observed, {}).name(), ChooseStable::kName);
}

}  // namespace
}  // namespace inforce::rollout
