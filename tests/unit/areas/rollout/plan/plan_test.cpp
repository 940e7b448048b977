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

// Or the replacement that is started next would pass for the pod that was unavailable anyway.
TEST(Plan, AStablePodsRecoveryIsStoredBeforeAnotherIsStarted) {
  Observed observed{{{.finalizers = {std::string(kFinalizer)}, .spec = Spec{{{{1}}}}}},
                    Workload{.observed_generation = 1,
                             .replicas = 2,
                             .fingerprint = "new",
                             .is_managed = true,
                             .is_paused = true,
                             .strategy = {false, {1}, {0}},
                             .hold = Hold{.id = "1", .stable = "stable"}},
                    {{.meta = {.name = "stable"}, .fingerprint = "old", .replicas = 1},
                     {.fingerprint = "new", .replicas = 1, .available = 1, .is_fenced = true}}};
  RolloutStatus& status = observed.rollouts[0].status;
  status = decide(observed, {}).status;
  status.position.is_aborted = true;
  status = decide(observed, {}).status;
  ASSERT_EQ(status.shortage.value().excused, 1);
  observed.sets[0].available = 1;
  const Decision decision = decide(observed, {});
  EXPECT_EQ(decision.name(), WriteStatus::kName);
  EXPECT_EQ(decision.status.shortage.value().excused, 0);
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
