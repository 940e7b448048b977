#include "areas/limits/checks.h"
#include "areas/limits/fake_node.h"

namespace inforce::limits {
namespace {

using std::chrono::minutes;

class Judge : public testing::Test, public FakeNode {};

TEST_F(Judge, AHealthyPodIsInForce) {
  EXPECT_THAT(verdicts(), IsEmpty());
  EXPECT_EQ(judgement().unlisted_in_force, 8U);
}

TEST_F(Judge, TheFixIsARepairOnThePodsNode) {
  app_cgroup()[Knob::kMemory] = Reading::unlimited();
  pod.name = "a; rm";
  EXPECT_EQ(judgement().findings.at(0).fix.text(),
            "on n1: inforce limits repair -n shop 'a; rm' --node n1 --cgroup-root /sys/fs/cgroup --confirm");
}

TEST_F(Judge, OnlyAContainerMayHaveTheNewerWeight) {
  set_both(Knob::kShares, Reading::of(35));
  EXPECT_THAT(verdicts(), ElementsAre("drift cpu-request pod"));
}

TEST_F(Judge, AMissingQuotaIsDriftUnlessTheKubeletExplainsIt) {
  app_cgroup()[Knob::kQuota] = Reading::unlimited();
  EXPECT_THAT(verdicts(), ElementsAre("drift cpu-limit app"));
  set_both(Knob::kQuota, Reading::unlimited());
  EXPECT_THAT(verdicts(), ElementsAre("unknown cpu-limit pod", "unknown cpu-limit app"));
  kubelet.emplace();
  EXPECT_THAT(verdicts(), ElementsAre("unknown cpu-limit pod", "unknown cpu-limit app"));
  kubelet->cpu_cfs_quota = true;
  EXPECT_THAT(verdicts(), ElementsAre("drift cpu-limit pod", "drift cpu-limit app"));
  kubelet->cpu_cfs_quota = false;
  EXPECT_THAT(verdicts(), IsEmpty());
  EXPECT_TRUE(judgement().cpu_limits_are_off);
}

TEST_F(Judge, OnlyWholeGuaranteedCpusAreExclusive) {
  kubelet = KubeletConfig{.cpu_cfs_quota = true, .cpu_manager_policy = "static"};
  set_both(Knob::kQuota, Reading::unlimited());
  EXPECT_THAT(verdicts(), ElementsAre("drift cpu-limit pod", "drift cpu-limit app"));
  app().resources = resources("{requests: {cpu: 1, memory: 128Mi}, limits: {cpu: 1, memory: 128Mi}}");
  set_both(Knob::kShares, Reading::of(39));
  EXPECT_THAT(verdicts(), IsEmpty());
}

TEST_F(Judge, OpenSwapIsDriftWhereTheNodeCapsOthers) {
  app_cgroup()[Knob::kSwap] = Reading::unlimited();
  EXPECT_THAT(verdicts(), IsEmpty());
  kernel.swap_capacity = 1024 * kMi;
  EXPECT_THAT(verdicts(), ElementsAre("warning memory-swap app"));
  kernel.cgroups.push_back(cgroup("u-2", "c2"));
  EXPECT_THAT(verdicts(), ElementsAre("drift memory-swap app"));
}

TEST_F(Judge, LimitedSwapIsTheRequestsShareOfTheNode) {
  app_cgroup()[Knob::kSwap] = Reading::of(16 * kMi);
  EXPECT_THAT(verdicts(), ElementsAre("unknown memory-swap app"));
  kernel.memory_capacity = 4096 * kMi;
  kernel.swap_capacity = 1024 * kMi;
  EXPECT_THAT(verdicts(), IsEmpty());
  kubelet = KubeletConfig{.swap_behavior = "NoSwap"};
  EXPECT_THAT(verdicts(), ElementsAre("drift memory-swap app"));
}

TEST_F(Judge, MetricsCannotTellSwapOnAV2NodeThatHasSome) {
  kernel.source = NodeCgroups::Source::kCadvisor;
  set_both(Knob::kShares, Reading::of(237));
  set_both(Knob::kSwap, Reading::unlimited());
  kernel.swap_capacity = 0;
  EXPECT_THAT(verdicts(), IsEmpty());
  EXPECT_THAT(judgement().not_checked, IsEmpty());
  kernel.swap_capacity = kMi;
  EXPECT_THAT(verdicts(), IsEmpty());
  EXPECT_THAT(judgement().not_checked, ElementsAre(testing::Key(kMemorySwap)));
}

TEST_F(Judge, AMissingCgroupIsUnknownUnlessThePodIsEnding) {
  kernel.cgroups.pop_back();
  EXPECT_THAT(verdicts(), ElementsAre("unknown memory-limit app", "unknown memory-swap app", "unknown cpu-limit app",
                                      "unknown cpu-request app"));
  pod.is_terminating = true;
  EXPECT_THAT(verdicts(), IsEmpty());
}

TEST_F(Judge, ASandboxedPodIsJudgedByItsOwnCgroupAlone) {
  pod.runtime_class = std::make_shared<std::string>("gvisor");
  kernel.cgroups.pop_back();
  kernel.cgroups[0][Knob::kMemory] = Reading::of(kMi);
  EXPECT_THAT(verdicts(), ElementsAre("drift memory-limit pod", "unknown evidence pod"));
}

TEST_F(Judge, TheEmptyCgroupsThatGvisorMakesAreNotDrift) {
  app_cgroup().readings = {Reading::unlimited(), Reading::unlimited(), Reading::unlimited(), Reading::of(100'000),
                           Reading::of(100)};
  EXPECT_THAT(verdicts(), testing::Contains("drift memory-limit app"));
  pod.runtime_class = std::make_shared<std::string>("gvisor");
  EXPECT_THAT(verdicts(), ElementsAre("unknown evidence pod"));
  EXPECT_FALSE(judgement().may_settle);
}

TEST_F(Judge, CpuThatOpenShiftHasMovedOutOfTheSpecIsNotJudged) {
  pod = ok(pods_in("{kind: Pod, metadata: {name: web, uid: u-1, annotations: {resources.workload.openshift.io/app: "
                   "'{\"cpushares\":256}'}},"
                   " spec: {containers: [{name: app, resources: {limits: {memory: 128Mi}}}]},"
                   " status: {phase: Running, containerStatuses: [{name: app, containerID: 'x://c1'}]}}"))
            .at(0);
  EXPECT_THAT(verdicts(), IsEmpty());
  EXPECT_EQ(judgement().unlisted_in_force, 4U);
}

TEST_F(Judge, OpenSwapThatAnOlderKubeletLeftIsNoFaultOnANodeWithNone) {
  app().resources.memory_limit = {};
  kernel.cgroups.push_back(cgroup("u-2", "c2"));
  kernel.cgroups.back()[Knob::kMemory] = Reading::unlimited();
  set_both(Knob::kMemory, Reading::unlimited());
  set_both(Knob::kSwap, Reading::unlimited());
  EXPECT_THAT(verdicts(), ElementsAre("drift memory-swap app"));
  kernel.swap_capacity = 0;
  EXPECT_THAT(verdicts(), ElementsAre("warning memory-swap app"));
}

TEST_F(Judge, OneCgroupsFaultIsNoHabitOfTheNode) {
  app().resources.memory_limit = {};
  set_both(Knob::kMemory, Reading::unlimited());
  set_both(Knob::kSwap, Reading::unlimited());
  set_both(Knob::kQuota, Reading::unlimited());
  kernel.cgroups.push_back(cgroup("u-2", "c2"));
  kernel.cgroups.back().is_declared_limited = true;
  for (const Reading& memory : {Reading::unlimited(), Reading::broken("empty")}) {
    kernel.cgroups.back()[Knob::kMemory] = memory;
    EXPECT_THAT(verdicts(), ElementsAre("unknown cpu-limit pod", "unknown cpu-limit app"));
  }
}

TEST_F(Judge, MemoryHighIsInForceOnlyAsMemoryQosSetsIt) {
  const auto with_high = [&](Bytes high) {
    kernel.cgroups[0][Knob::kHigh] = Reading::unlimited();
    app_cgroup()[Knob::kHigh] = Reading::of(high / 4096 * 4096);
    return verdicts();
  };
  EXPECT_THAT(with_high(80 * kMi), ElementsAre("drift memory-limit app"));
  for (const Bytes high : {128 * kMi, 64 * kMi + 64 * kMi * 9 / 10, 128 * kMi * 8 / 10}) {
    EXPECT_THAT(with_high(high), IsEmpty());
    EXPECT_THAT(judgement().not_checked, IsEmpty());
  }
  EXPECT_THAT(with_high(112 * kMi), IsEmpty());
  EXPECT_THAT(judgement().not_checked, ElementsAre(testing::Key(kMemoryLimit)));
  kubelet = KubeletConfig{.memory_qos = true, .memory_throttling_factor = 0.75};
  EXPECT_EQ(judgement().unlisted_in_force, 9U);
  kubelet->memory_throttling_factor = 0.9;
  EXPECT_THAT(verdicts(), ElementsAre("drift memory-limit app"));
  kubelet = KubeletConfig{.memory_qos = false};
  EXPECT_THAT(with_high(128 * kMi * 8 / 10), ElementsAre("drift memory-limit app"));
}

TEST_F(Judge, WindowsIsUnknown) {
  pod.is_windows = true;
  EXPECT_THAT(verdicts(), ElementsAre("unknown evidence pod"));
}

TEST_F(Judge, APodLimitThatReachesNoContainerIsNotInForce) {
  app_cgroup().path = "/system.slice/containerd.service/kubepods-podu_1.slice:cri-containerd:c1";
  EXPECT_THAT(verdicts(), ElementsAre("warning memory-limit pod", "warning cpu-limit pod", "warning cpu-request pod"));
}

TEST_F(Judge, AStaleTwinOfThePodsCgroupIsPassedOver) {
  Cgroup twin = cgroup("u-1", "");
  twin.path = "/kubepods.slice/kubepods-podu_1.slice";
  twin[Knob::kMemory] = Reading::unlimited();
  kernel.cgroups.insert(kernel.cgroups.begin(), twin);
  kernel.cgroups.push_back(twin);
  EXPECT_THAT(verdicts(), IsEmpty());
}

class Resizing : public Judge {
 protected:
  Resizing() {
    app().reported = std::make_shared<Resources>(app().resources);
    app().resources.memory_limit = ok(Quantity::parse("256Mi"));
  }
  void at(Resize::Stage stage, minutes age) { pod.resize = std::make_shared<Resize>(Resize{stage, kNow - age}); }
};

TEST_F(Resizing, InProgressIsPendingUntilItIsStuck) {
  at(Resize::Stage::kInProgress, minutes(5));
  EXPECT_THAT(verdicts(), ElementsAre("pending memory-limit pod", "pending memory-limit app", "pending resize pod"));
  at(Resize::Stage::kInProgress, minutes(6));
  EXPECT_THAT(verdicts(), ElementsAre("drift memory-limit pod", "drift memory-limit app", "drift resize pod"));
  set_both(Knob::kMemory, Reading::of(256 * kMi));
  EXPECT_THAT(verdicts(), ElementsAre("warning resize pod"));
}

TEST_F(Resizing, DeferredOrInfeasibleKeepsTheOldValueAndNoOther) {
  at(Resize::Stage::kDeferred, minutes(61));
  EXPECT_THAT(verdicts(), ElementsAre("drift memory-limit pod", "drift memory-limit app", "drift resize pod"));
  at(Resize::Stage::kDeferred, minutes(60));
  EXPECT_THAT(verdicts(), ElementsAre("pending memory-limit pod", "pending memory-limit app", "pending resize pod"));
  at(Resize::Stage::kInfeasible, minutes(600));
  app_cgroup()[Knob::kMemory] = Reading::of(kMi);
  EXPECT_THAT(verdicts(), ElementsAre("warning memory-limit pod", "drift memory-limit app", "warning resize pod"));
}

TEST_F(Resizing, AStoppedSiblingExcusesOnlyThePodsOwnCgroup) {
  at(Resize::Stage::kInfeasible, minutes(600));
  pod.containers.insert(pod.containers.begin(),
                        {.name = "crashing", .resources = app().resources, .state = Container::State::kNotRunning});
  app_cgroup()[Knob::kMemory] = Reading::unlimited();
  EXPECT_THAT(verdicts(), testing::IsSupersetOf({"warning memory-limit pod", "drift memory-limit app"}));
}

TEST_F(Resizing, AKubeletGetsAMinuteToNoticeANewSpec) {
  pod.last_spec_write = kNow - minutes(1);
  EXPECT_THAT(verdicts(), ElementsAre("pending memory-limit pod", "pending memory-limit app"));
  pod.last_spec_write = kNow - minutes(2);
  EXPECT_THAT(verdicts(), ElementsAre("drift memory-limit pod", "drift memory-limit app"));
}

TEST_F(Resizing, AStatusThatSaysDoneIsNoExcuse) {
  pod.last_spec_write = kNow;
  app().reported = nullptr;
  EXPECT_THAT(verdicts(), ElementsAre("drift memory-limit pod", "drift memory-limit app"));
}

}  // namespace
}  // namespace inforce::limits
