#include "areas/limits/repair/repair_plan.h"

#include "areas/limits/fake_node.h"
#include "property.h"

namespace inforce::limits {
namespace {

using namespace std::chrono_literals;

RepairPlan plan_for(const FakeNode& fake, Bytes apps_usage = kMi) {
  const Observation observation = fake.observation();
  const NodeFacts node(observation);
  return plan_repair(fake.pod, node, judge_pod(fake.pod, node, kNow, {Fixes::offline()}),
                     {[](const Pod&, const Finding&) { return true; },
                      [&](const Cgroup& cgroup, Knob) { return cgroup.container_id.empty() ? kMi : apps_usage; }});
}

std::int64_t held(const Cgroup& cgroup, Knob knob) { return cgroup[knob].limit().value_or(INT64_MAX); }

// The rules of a cgroup v1 kernel.
bool is_possible(const Cgroup& pod, const Cgroup& app) {
  return held(pod, Knob::kMemory) <= held(pod, Knob::kSwap) && held(app, Knob::kMemory) <= held(app, Knob::kSwap) &&
         (!app[Knob::kQuota].has_value() || held(app, Knob::kQuota) <= held(pod, Knob::kQuota));
}

TEST(Repair, EveryStepIsOneThatAV1KernelTakesAndNoneLeavesAContainerWorseOff) {
  expect_property([] {
    FakeNode fake;
    fake.kernel.version = 1;
    fake.kubelet = KubeletConfig{}.with_defaults();
    const bool is_limited = *rc::gen::arbitrary<bool>();
    if (!is_limited) fake.app().resources = resources("{requests: {cpu: 250m}}");
    const auto any_reading = [](std::int64_t unit) {
      const int units = *rc::gen::element(0, 1, 2, 4);
      return units == 0 ? Reading::unlimited() : Reading::of(units * unit);
    };
    Cgroup& pod = fake.kernel.cgroups[0];
    Cgroup& app = fake.app_cgroup();
    for (Cgroup* cgroup : {&pod, &app}) {
      (*cgroup)[Knob::kMemory] = any_reading(64 * kMi);
      (*cgroup)[Knob::kSwap] = any_reading(64 * kMi);
      (*cgroup)[Knob::kQuota] = any_reading(25'000);
      if (held(*cgroup, Knob::kMemory) > held(*cgroup, Knob::kSwap))
        std::swap((*cgroup)[Knob::kMemory], (*cgroup)[Knob::kSwap]);
    }
    RC_PRE(is_possible(pod, app));
    const auto allowance = [&](Knob knob) { return std::min(held(pod, knob), held(app, knob)); };
    const std::int64_t least_memory = std::min(allowance(Knob::kMemory), is_limited ? 128 * kMi : INT64_MAX);
    const std::int64_t least_quota = std::min(allowance(Knob::kQuota), is_limited ? 50'000 : INT64_MAX);
    // Planned anew after each write, as after a kill.
    for (int writes = 0; !plan_for(fake).writes.empty(); ++writes) {
      const Write write = plan_for(fake).writes[0];
      (write.cgroup.container_id.empty() ? pod : app)[write.knob] =
          write.value ? Reading::of(*write.value) : Reading::unlimited();
      RC_ASSERT(writes < 8 && is_possible(pod, app));
      RC_ASSERT(allowance(Knob::kMemory) >= least_memory && allowance(Knob::kQuota) >= least_quota);
    }
    RC_ASSERT(fake.verdicts().empty());
  });
}

TEST(Repair, ValuesThatTheKubeletNeverGrantedAreNotWritten) {
  FakeNode fake;
  fake.app().reported = std::make_shared<Resources>(fake.app().resources);
  fake.app().resources.memory_limit = ok(Quantity::parse("1Ti"));
  ASSERT_THAT(fake.verdicts(), ElementsAre("drift memory-limit pod", "drift memory-limit app"));
  EXPECT_THAT(plan_for(fake).writes, IsEmpty());
  fake.pod.resize = std::make_shared<Resize>(Resize{Resize::Stage::kInProgress, kNow - 1h});
  EXPECT_EQ(plan_for(fake).writes.size(), 2U);
}

TEST(Repair, APodIsNotLoweredWhileItsContainerStaysTooHigh) {
  FakeNode fake;
  fake.set_both(Knob::kMemory, Reading::unlimited());
  EXPECT_EQ(plan_for(fake).writes.size(), 2U);
  EXPECT_THAT(plan_for(fake, 127 * kMi).writes, IsEmpty());
}

TEST(Repair, AStaticPodIsNeverLowered) {
  FakeNode fake;
  fake.pod.static_hash = std::make_shared<std::string>("hash");
  fake.set_both(Knob::kMemory, Reading::unlimited());
  EXPECT_THAT(plan_for(fake).writes, IsEmpty());
}

TEST(Repair, NoQuotaIsAddedOnTheWordOfAnotherPodsAlone) {
  FakeNode fake;
  fake.set_both(Knob::kQuota, Reading::unlimited());
  fake.kernel.cgroups.push_back(FakeNode::cgroup("u-2", ""));
  EXPECT_THAT(plan_for(fake).writes, IsEmpty());
  fake.kubelet = KubeletConfig{.assumes_defaults = true};
  EXPECT_THAT(plan_for(fake).writes, IsEmpty());
  fake.kubelet = KubeletConfig{.cpu_cfs_quota = true};
  EXPECT_EQ(plan_for(fake).writes.size(), 2U);
}

TEST(Repair, NoShareOfSwapIsWrittenUnlessTheKubeletsSettingWasRead) {
  FakeNode fake;
  fake.kernel.memory_capacity = fake.kernel.swap_capacity = 1024 * kMi;
  fake.app_cgroup()[Knob::kSwap] = Reading::of(4096);
  ASSERT_THAT(fake.verdicts(), ElementsAre("drift memory-swap app"));
  EXPECT_THAT(plan_for(fake, 0).writes, IsEmpty());
  fake.kubelet = KubeletConfig{.swap_behavior = "NoSwap"};
  EXPECT_EQ(plan_for(fake, 0).writes.at(0).value, 0);
}

TEST(Repair, SystemdIsKeptFromAContainerWithDevices) {
  FakeNode fake;
  fake.kernel.cgroups[0].path = "/pod.slice";
  fake.app_cgroup().path = "/pod.slice/c1.scope";
  fake.set_both(Knob::kMemory, Reading::of(64 * kMi));
  EXPECT_TRUE(plan_for(fake).writes.at(1).tells_systemd);
  fake.pod.has_devices = pod_with("{containers: [{name: app, resources: {limits: {nvidia.com/gpu: 1}}}]}").has_devices;
  EXPECT_TRUE(plan_for(fake).writes.at(0).tells_systemd);
  EXPECT_FALSE(plan_for(fake).writes.at(1).tells_systemd);
}

TEST(Repair, AWeightIsOnTheScaleOfItsSiblings) {
  FakeNode fake;
  fake.pod.containers.push_back(fake.app());
  fake.app().name = fake.app().id = "c2";
  fake.kernel.cgroups.push_back(FakeNode::cgroup("u-1", "c2"));
  fake.app_cgroup()[Knob::kShares] = Reading::of(777);
  for (const std::int64_t weight : {10, 35}) {
    fake.kernel.cgroups[2][Knob::kShares] = Reading::of(weight);
    const auto writes = plan_for(fake).writes;
    EXPECT_EQ(std::ranges::find(writes, "c1", [](const Write& write) { return write.cgroup.container_id; })->value,
              weight);
  }
}

}  // namespace
}  // namespace inforce::limits
