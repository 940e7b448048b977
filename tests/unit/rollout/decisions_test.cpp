#include "api/object.h"
#include "rollout/fingerprint.h"
#include "rollout/guard.h"
#include "rollout/plan.h"
#include "rollout/standing.h"
#include "rollout/steps.h"
#include "support.h"

namespace inforce::rollout {
namespace {

using std::chrono::seconds;

Node yaml(const std::string& text) { return ok(read_document("file", text)); }
Amount amount(std::string_view text) { return Amount::parse(text).value(); }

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

TEST(Fingerprint, GoesByMeaningAndNeverChanges) {
  const std::string plain =
      fingerprint_of(yaml("{metadata: {labels: {a: b}}, spec: {limits: {memory: 1M}, image: x}}"));
  EXPECT_EQ(plain, "k8chz87qbhxbhs");
  EXPECT_EQ(plain, fingerprint_of(yaml("{spec: {image: x, limits: {memory: '1000000'}}, metadata: {creationTimestamp: "
                                       "null, labels: {a: b, pod-template-hash: h}}}")));
  EXPECT_NE(plain, fingerprint_of(yaml("{metadata: {labels: {a: b}}, spec: {limits: {memory: 1Mi}, image: x}}")));
  EXPECT_NE(fingerprint_of(yaml("spec: {args: [a, b]}")), fingerprint_of(yaml("spec: {args: [b, a]}")));
}

class Release : public testing::Test {
 protected:
  void set_steps(const std::vector<std::string>& texts) {
    rollout_.spec->steps.clear();
    for (const std::string& text : texts) rollout_.spec->steps.push_back({amount(text)});
  }
  // Returns the step's goal.
  std::string go(seconds later = {}) {
    now_ += later;
    const Advance next = advance(rollout_, {deployment_, sets_, "stable"}, now_);
    rollout_.status = next.status;
    return next.goal.text();
  }
  void reach(Count canaries, Count available) {
    sets_[0].replicas = sets_[0].available = 10 - canaries;
    sets_[1].replicas = canaries;
    sets_[1].available = available;
    go();
  }
  void pause_at_half() {
    set_steps({"10%", "50%", "100%"});
    reach(1, 1);
    at().state = StepState::kReady;
    reach(5, 5);
  }
  Position& at() { return rollout_.status.position; }

  Time now_{seconds(1000)};
  Rollout rollout_{.spec = Spec{}};
  Deployment deployment_{.replicas = 10, .fingerprint = "new", .hold = Hold{.id = "1"}};
  std::vector<ReplicaSet> sets_{{.meta = {.name = "stable"}, .fingerprint = "old"}, {.fingerprint = "new"}};
};

TEST_F(Release, AnEditOfOtherStepsNeverCarriesItFurther) {
  const std::vector<std::pair<std::vector<std::string>, std::string>> edits{{{"50%", "100%"}, "50%"},
                                                                            {{"10%", "20%", "50%", "100%"}, "50%"},
                                                                            {{"10%", "100%"}, "10%"},
                                                                            {{"10%", "30%", "100%"}, "30%"}};
  for (const auto& [steps, goal] : edits) {
    rollout_.status = {};
    pause_at_half();
    set_steps(steps);
    EXPECT_EQ(go(), goal);
    EXPECT_EQ(at().state, goal == "50%" ? StepState::kPaused : StepState::kUpgrade);
  }
}

TEST_F(Release, APatchOfTheNextStepJumps) {
  pause_at_half();
  at().next_step = 1;
  EXPECT_EQ(go(), "10%");
  EXPECT_EQ(at().next_step, 2);
}

TEST_F(Release, ATimedPauseEndsOnlyWithAvailableCanaries) {
  rollout_.spec->steps = {{amount("20%"), seconds(60)}, {kAllPods}};
  reach(2, 2);
  go(seconds(60));
  EXPECT_EQ(at().state, StepState::kPaused);
  reach(2, 1);
  go(seconds(5));
  EXPECT_EQ(at().state, StepState::kPaused);
  rollout_.spec->failure_threshold = {1};
  go();
  EXPECT_EQ(go(), "100%");
}

TEST_F(Release, CanariesThatFailInATimedPausePassTheDeadline) {
  rollout_.spec->steps = {{amount("20%"), seconds(60)}, {kAllPods}};
  reach(2, 2);
  reach(2, 0);
  go(seconds(600));
  EXPECT_EQ(rollout_.status.reason, "StepPaused");
  go(seconds(1));
  EXPECT_EQ(rollout_.status.reason, kDeadlineExceeded);
}

TEST_F(Release, TheClockStandsStillWithNoPodsAndWhilePaused) {
  rollout_.spec->steps = {{amount("20%"), seconds(60)}, {kAllPods}};
  reach(2, 2);
  deployment_.replicas = 0;
  go(seconds(1000));
  deployment_.replicas = 10;
  rollout_.spec->is_paused = true;
  go(seconds(1000));
  rollout_.spec->is_paused = false;
  go(seconds(1000));
  EXPECT_EQ(at().state, StepState::kPaused);
}

TEST_F(Release, OnlyANewHighOfAvailableCanariesPutsOffTheDeadline) {
  set_steps({"50%", "100%"});
  reach(5, 1);
  go(seconds(500));
  reach(5, 0);
  reach(5, 1);
  go(seconds(101));
  EXPECT_EQ(rollout_.status.reason, kDeadlineExceeded);
  reach(5, 2);
  EXPECT_EQ(rollout_.status.reason, "InRolling");
}

TEST_F(Release, ItsStatusReadsBackWhole) {
  pause_at_half();
  rollout_.status.update_conditions(now_);
  EXPECT_EQ(Progress::read(ok(parse_object(rollout_.status.to_json()))), rollout_.status);
}

// As the first release stored them.
constexpr const char* kHoldVersion1 =
    R"({"version":1,"id":"u-3","generation":3,"from":"f","stable":"web-1","wasEmpty":false,)"
    R"("writtenOver":"7","spec":{"paused":true,)"
    R"("revisionHistoryLimit":2,"strategy":{"type":"RollingUpdate","rollingUpdate":{"maxSurge":6,"maxUnavailable":"10%"}}}})";

Node held() {
  Node deployment = yaml(
      "{metadata: {resourceVersion: '9', labels: {inforce.dev/managed: 'true'}}, spec: {paused: true, "
      "revisionHistoryLimit: 2147483647, strategy: {type: Recreate}}}");
  deployment.ensure("metadata").ensure("annotations").set(kHoldAnnotation, kHoldVersion1);
  return deployment;
}

TEST(Hold, Version1OpensWhole) {
  const Hold hold = Hold::of(held()).value();
  EXPECT_EQ(hold, (Hold{"u-3", 3, "f", "web-1", {{false, {6}, {10, true}}, 2, true}, false, "7"}));
  EXPECT_EQ(hold.annotation(), kHoldVersion1);
}

TEST(Hold, OneThatAnUndoCopiedBackIsNone) {
  Node deployment = held();
  deployment.ensure("metadata").erase("labels");
  deployment.ensure("spec").erase("paused");
  EXPECT_FALSE(Hold::of(deployment));
}

TEST(Guard, OnlyTheControllerEndsAHold) {
  Node sent = held();
  sent.erase("metadata");
  EXPECT_EQ(guard(held(), sent, false).hold, Hold::of(held()));
  EXPECT_TRUE(guard(held(), sent, false).is_managed);
  EXPECT_EQ(guard(held(), sent, true).restored, Hold::of(held())->saved);
}

TEST(Guard, AWishOfTheUsersSurvivesASecondCall) {
  Node sent = held();
  sent.ensure("spec").ensure("strategy").set("rollingUpdate", yaml("maxSurge: 2"));
  const Hold first = guard(held(), sent, false).hold.value();
  EXPECT_EQ(first.saved.strategy, (Strategy{false, {2}, {10, true}}));
  sent = held();
  sent.ensure("metadata").ensure("annotations").set(kHoldAnnotation, first.annotation());
  EXPECT_EQ(guard(held(), sent, false).hold, first);
}

TEST(Plan, AtZeroTheStableVersionIsTheOneFromBeforeTheChange) {
  const Deployment deployment{.fingerprint = "b", .hold = Hold{.from = "a"}};
  const std::vector<ReplicaSet> sets{
      {.fingerprint = "a", .revision = 1}, {.fingerprint = "c", .revision = 2}, {.fingerprint = "b", .revision = 3}};
  EXPECT_EQ(choose_stable(deployment, sets)->fingerprint, "a");
}

TEST(Plan, NothingMovesBeforeTheBuiltInControllerHasSeenTheHold) {
  Observed observed{
      {{.finalizers = {std::string(kFinalizer)}, .spec = Spec{{{kAllPods}}}}},
      Deployment{.observed_generation = 3, .is_managed = true, .is_paused = true, .hold = Hold{.generation = 3}}};
  observed.rollouts[0].status = next_action(observed, {}).status;
  EXPECT_EQ(next_action(observed, {}).kind, Action::Kind::kWait);
  observed.deployment->observed_generation = 4;
  EXPECT_EQ(next_action(observed, {}).kind, Action::Kind::kChooseStable);
}

TEST(Standing, ArgosOwnRoundingIsNoDrift) {
  const Node rollout = yaml(
      "{spec: {replicas: 10, strategy: {canary: {steps: [{setWeight: 14}, {pause: {}}]}}}, status: {stableRS: a, "
      "currentPodHash: b, currentStepIndex: 1}}");
  const auto is_right = [&](Count canaries, Count stable) {
    const std::vector<ReplicaSet> sets{{.hash = "a", .replicas = stable}, {.hash = "b", .replicas = canaries}};
    const Standing standing = ok(standing_under_argo(rollout, sets)).value();
    return standing.canaries.is_right && standing.total.is_right;
  };
  EXPECT_TRUE(is_right(1, 9) && is_right(2, 8) && is_right(2, 9));
  EXPECT_FALSE(is_right(0, 10) || is_right(3, 7) || is_right(2, 10));
}

}  // namespace
}  // namespace inforce::rollout
