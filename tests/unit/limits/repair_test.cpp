#include "api/packed_pods.h"
#include "api/pod_json.h"
#include "host/dbus.h"
#include "limits/episodes.h"
#include "limits/repair_plan.h"
#include "limits/scene.h"
#include "property.h"

namespace inforce::limits {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;

RepairPlan plan_for(const Scene& scene, Bytes apps_usage = kMi) {
  const Observation observation = scene.observation();
  const NodeFacts node(observation);
  return plan_repair(scene.pod, node, judge_pod(scene.pod, node, kNow, {Fixes::offline()}),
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
    Scene scene;
    scene.kernel.version = 1;
    scene.kubelet = KubeletConfig{}.with_defaults();
    const bool is_limited = *rc::gen::arbitrary<bool>();
    if (!is_limited) scene.app().resources = resources("{requests: {cpu: 250m}}");
    const auto any_reading = [](std::int64_t unit) {
      const int units = *rc::gen::element(0, 1, 2, 4);
      return units == 0 ? Reading::unlimited() : Reading::of(units * unit);
    };
    Cgroup& pod = scene.kernel.cgroups[0];
    Cgroup& app = scene.app_cgroup();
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
    for (int writes = 0; !plan_for(scene).writes.empty(); ++writes) {
      const Write write = plan_for(scene).writes[0];
      (write.cgroup.container_id.empty() ? pod : app)[write.knob] =
          write.value ? Reading::of(*write.value) : Reading::unlimited();
      RC_ASSERT(writes < 8 && is_possible(pod, app));
      RC_ASSERT(allowance(Knob::kMemory) >= least_memory && allowance(Knob::kQuota) >= least_quota);
    }
    RC_ASSERT(scene.verdicts().empty());
  });
}

TEST(Repair, ValuesThatTheKubeletNeverGrantedAreNotWritten) {
  Scene scene;
  scene.app().reported = std::make_shared<Resources>(scene.app().resources);
  scene.app().resources.memory_limit = ok(Quantity::parse("1Ti"));
  ASSERT_THAT(scene.verdicts(), ElementsAre("drift memory-limit pod", "drift memory-limit app"));
  EXPECT_THAT(plan_for(scene).writes, IsEmpty());
  scene.pod.resize = std::make_shared<Resize>(Resize{Resize::Stage::kInProgress, kNow - 1h});
  EXPECT_EQ(plan_for(scene).writes.size(), 2U);
}

TEST(Repair, APodIsNotLoweredWhileItsContainerStaysTooHigh) {
  Scene scene;
  scene.set_both(Knob::kMemory, Reading::unlimited());
  EXPECT_EQ(plan_for(scene).writes.size(), 2U);
  EXPECT_THAT(plan_for(scene, 127 * kMi).writes, IsEmpty());
}

TEST(Repair, AStaticPodIsNeverLowered) {
  Scene scene;
  scene.pod.static_hash = std::make_shared<std::string>("hash");
  scene.set_both(Knob::kMemory, Reading::unlimited());
  EXPECT_THAT(plan_for(scene).writes, IsEmpty());
}

TEST(Repair, NoQuotaIsAddedOnTheWordOfAnotherPodsAlone) {
  Scene scene;
  scene.set_both(Knob::kQuota, Reading::unlimited());
  scene.kernel.cgroups.push_back(Scene::cgroup("u-2", ""));
  EXPECT_THAT(plan_for(scene).writes, IsEmpty());
  scene.kubelet = KubeletConfig{.assumes_defaults = true};
  EXPECT_THAT(plan_for(scene).writes, IsEmpty());
  scene.kubelet = KubeletConfig{.cpu_cfs_quota = true};
  EXPECT_EQ(plan_for(scene).writes.size(), 2U);
}

TEST(Repair, NoShareOfSwapIsWrittenUnlessTheKubeletsSettingWasRead) {
  Scene scene;
  scene.kernel.memory_capacity = scene.kernel.swap_capacity = 1024 * kMi;
  scene.app_cgroup()[Knob::kSwap] = Reading::of(4096);
  ASSERT_THAT(scene.verdicts(), ElementsAre("drift memory-swap app"));
  EXPECT_THAT(plan_for(scene, 0).writes, IsEmpty());
  scene.kubelet = KubeletConfig{.swap_behavior = "NoSwap"};
  EXPECT_EQ(plan_for(scene, 0).writes.at(0).value, 0);
}

TEST(Repair, SystemdIsKeptFromAContainerWithDevices) {
  Scene scene;
  scene.kernel.cgroups[0].path = "/pod.slice";
  scene.app_cgroup().path = "/pod.slice/c1.scope";
  scene.set_both(Knob::kMemory, Reading::of(64 * kMi));
  EXPECT_TRUE(plan_for(scene).writes.at(1).tells_systemd);
  scene.pod.has_devices = pod_with("{containers: [{name: app, resources: {limits: {nvidia.com/gpu: 1}}}]}").has_devices;
  EXPECT_TRUE(plan_for(scene).writes.at(0).tells_systemd);
  EXPECT_FALSE(plan_for(scene).writes.at(1).tells_systemd);
}

TEST(Repair, AWeightIsOnTheScaleOfItsSiblings) {
  Scene scene;
  scene.pod.containers.push_back(scene.app());
  scene.app().name = scene.app().id = "c2";
  scene.kernel.cgroups.push_back(Scene::cgroup("u-1", "c2"));
  scene.app_cgroup()[Knob::kShares] = Reading::of(777);
  for (const std::int64_t weight : {10, 35}) {
    scene.kernel.cgroups[2][Knob::kShares] = Reading::of(weight);
    const auto writes = plan_for(scene).writes;
    EXPECT_EQ(std::ranges::find(writes, "c1", [](const Write& write) { return write.cgroup.container_id; })->value,
              weight);
  }
}

TEST(Episodes, AFightIsForgottenOnlyAfterAnHourWithoutDrift) {
  Episodes episodes(30s);
  Episodes::Instant now;
  for (int repairs = 0; repairs < Episodes::kMostRepairs; ++repairs, now += 50min) {
    EXPECT_FALSE(episodes.is_contested("a"));
    EXPECT_EQ(episodes.note("a", now).ripe_at, now + 30s);
    episodes.note_repair("a", now);
    episodes.end_pass(now);
  }
  episodes.note("a", now + 9h);
  episodes.end_pass(now + 9h);
  EXPECT_TRUE(episodes.is_contested("a"));
  episodes.end_pass(now + 11h);
  EXPECT_EQ(episodes.size(), 0U);
}

TEST(DBus, SignalsArePassedOverAndAnErrorGivesItsText) {
  const std::string signal = "l\4\0\1\0\0\0\0\1\0\0\0\3\0\0\0abc\0\0\0\0\0"s;
  const std::string error = "l\3\0\1\7\0\0\0\2\0\0\0\0\0\0\0\2\0\0\0no\0"s;
  std::string received = signal + error.substr(0, 18);
  EXPECT_FALSE(take_dbus_reply(received));
  received += error.substr(18);
  EXPECT_EQ(error_of(take_dbus_reply(received).value()), "no");
}

TEST(PackedPods, KeepEveryField) {
  Pod pod = pod_with(
      "{nodeName: n1, runtimeClassName: kata, os: {name: windows}, overhead: {cpu: 1m}, resources: {limits: {memory: "
      "1Ei}}, initContainers: [{name: side, restartPolicy: Always}], containers: [{name: app, resources: {requests: "
      "{cpu: 0}}}]}");
  pod.workload = "Deployment/web";
  pod.labels = std::make_shared<Labels>(Labels{{"a", std::string(300, 'b')}});
  pod.resize = std::make_shared<Resize>(Resize{Resize::Stage::kDeferred, kNow, "no room"});
  pod.static_hash = std::make_shared<std::string>("hash");
  pod.last_spec_write = pod.containers[1].started = kNow;
  pod.is_terminating = pod.has_partitioned_cpu = true;
  pod.containers[1].reported = pod.pod_level;
  PackedPods packed;
  packed.add(pod);
  EXPECT_EQ(pod_to_json(packed.unpack().at(0)), pod_to_json(pod));
  EXPECT_EQ(packed.unpack().at(0).containers[1].started, kNow);
}

}  // namespace
}  // namespace inforce::limits
