#include "areas/rollout/plan/steps.h"

#include "areas/rollout/fixtures.h"
#include "kube/api/object.h"
#include "support.h"

namespace inforce::rollout {
namespace {

using std::chrono::seconds;

class Release : public testing::Test {
 protected:
  void set_steps(const std::vector<std::string>& texts) {
    rollout_.spec->steps.clear();
    for (const std::string& text : texts) rollout_.spec->steps.push_back({amount(text)});
  }
  // Returns the step's goal.
  std::string go(seconds later = {}) {
    now_ += later;
    const Advance next = advance(rollout_, {workload_, sets_, "stable"}, now_);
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
  Workload workload_{.replicas = 10, .fingerprint = "new", .hold = Hold{.id = "1"}};
  std::vector<PodSet> sets_{{.meta = {.name = "stable"}, .fingerprint = "old"}, {.fingerprint = "new"}};
};

TEST_F(Release, AStatefulSetsReturningPodsAreProgress) {
  workload_.kind = Kind::kStatefulSet;
  set_steps({"10%", "100%"});
  sets_[0].replicas = 5;
  sets_.push_back({.fingerprint = "given up", .replicas = 5});
  go();
  sets_[0].changed = now_ + seconds(500);
  go(seconds(700));
  EXPECT_EQ(rollout_.status.reason, Reason::kInRolling);
  go(seconds(700));
  EXPECT_EQ(rollout_.status.reason, Reason::kDeadlineExceeded);
}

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
  EXPECT_EQ(rollout_.status.reason, Reason::kStepPaused);
  go(seconds(1));
  EXPECT_EQ(rollout_.status.reason, Reason::kDeadlineExceeded);
}

TEST_F(Release, TheClockStandsStillWithNoPodsAndWhilePaused) {
  rollout_.spec->steps = {{amount("20%"), seconds(60)}, {kAllPods}};
  reach(2, 2);
  workload_.replicas = 0;
  go(seconds(1000));
  workload_.replicas = 10;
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
  EXPECT_EQ(rollout_.status.reason, Reason::kDeadlineExceeded);
  reach(5, 2);
  EXPECT_EQ(rollout_.status.reason, Reason::kInRolling);
}

TEST_F(Release, ItsStatusReadsBackWhole) {
  pause_at_half();
  rollout_.status.update_conditions(now_);
  EXPECT_EQ(RolloutStatus::read(ok(parse_object(rollout_.status.to_json()))), rollout_.status);
}

}  // namespace
}  // namespace inforce::rollout
