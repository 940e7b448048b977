#include "limits/expected.h"

#include "limits/kernel_units.h"
#include "limits/scene.h"
#include "property.h"

namespace inforce::limits {
namespace {

const std::string kApp = "{name: app, resources: {limits: {cpu: 100m, memory: 32Mi}, requests: {cpu: 10m}}}";
const std::string kSidecar = "{name: side, restartPolicy: Always, resources: {limits: {cpu: 200m, memory: 64Mi}}}";
const std::string kInit = "{name: init, resources: {limits: {cpu: 1, memory: 256Mi}}}";

Pod with_inits(const std::string& inits) {
  return pod_with("{containers: [" + kApp + "], initContainers: [" + inits + "]}");
}

TEST(PodLimits, AnInitContainerAddsOnlyTheSidecarsBeforeIt) {
  EXPECT_EQ(pod_limits(with_inits(kSidecar + "," + kInit)), (Limits{335'544'320, 1200, 10}));
  EXPECT_EQ(pod_limits(with_inits(kInit + "," + kSidecar)), (Limits{256 * kMi, 1000, 10}));
  EXPECT_EQ(pod_limits(with_inits(kSidecar)), (Limits{96 * kMi, 300, 10}));
}

TEST(PodLimits, OneOpenContainerLeavesThePodOpen) {
  EXPECT_EQ(pod_limits(with_inits("{name: init}")), (Limits{{}, {}, 10}));
  EXPECT_EQ(pod_limits(with_inits(kSidecar + ",{name: init}")), (Limits{{}, {}, 10}));
  EXPECT_EQ(variant_pod_limits(with_inits(kSidecar + ",{name: init}")), (Limits{96 * kMi, 300, 10}));
  EXPECT_EQ(variant_pod_limits(with_inits("{name: init}," + kSidecar)), (Limits{{}, {}, 10}));
}

TEST(PodLimits, OverheadAddsToWhatIsDeclared) {
  EXPECT_EQ(pod_limits(pod_with("{overhead: {cpu: 25m, memory: 12Mi}, containers: [" + kApp + "]}")),
            (Limits{44 * kMi, 125, 35, 12 * kMi}));
  EXPECT_EQ(pod_limits(pod_with("{overhead: {cpu: 25m, memory: 12Mi}, containers: [{name: app}]}")), Limits{});
}

TEST(PodLimits, PodLevelResourcesSetThePodAndCapOpenContainers) {
  const Pod pod = pod_with("{resources: {limits: {cpu: 2, memory: 1Gi}, requests: {cpu: 1}}, containers: [" + kApp +
                           ", {name: open}]}");
  EXPECT_EQ(pod_limits(pod), (Limits{1024 * kMi, 2000, 1000}));
  EXPECT_EQ(container_limits(pod, pod.containers[0]), (Limits{32 * kMi, 100, 10}));
  EXPECT_EQ(container_limits(pod, pod.containers[1]), (Limits{1024 * kMi, 2000, 2000}));
}

TEST(KernelUnits, AcceptsEachRoundingAndNothingElse) {
  EXPECT_TRUE(is_same_but_for_pages(100'000'000, 99'999'744));
  EXPECT_TRUE(is_same_but_for_pages(100'000'000, 99'942'400));
  EXPECT_FALSE(is_same_but_for_pages(128 * kMi, 128 * kMi - 4096));
  EXPECT_TRUE(is_quota_of(417, 41'700, 100'000));
  EXPECT_TRUE(is_quota_of(417, 42'000, 100'000));
  EXPECT_TRUE(is_quota_of(417, 4170, 10'000));
  EXPECT_TRUE(is_quota_of(5, 1000, 100'000));
  EXPECT_FALSE(is_quota_of(417, 41'800, 100'000));
  EXPECT_FALSE(is_quota_of(420, 43'000, 100'000));
  EXPECT_EQ(shares_of(0), 2);
  EXPECT_EQ(shares_of(INT64_MAX), 262'144);
  EXPECT_EQ(linear_weight_of(1024), 39);
  EXPECT_EQ(curved_weight_of(1024), 100);
  EXPECT_EQ(cadvisor_shares_of(10), 237);
}

TEST(KernelUnits, EveryWeightSurvivesCadvisor) {
  for (std::int64_t weight = 1; weight <= 10'000; ++weight)
    ASSERT_EQ(weight_behind_cadvisor_shares(cadvisor_shares_of(weight)), weight);
}

TEST(KernelUnits, AQuotaMoreThanTenMillicoresOffIsNeverAccepted) {
  expect_property([] {
    const auto limit = *rc::gen::inRange<Millicores>(100, 200'000);
    const auto period = *rc::gen::element<std::int64_t>(10'000, 25'000, 100'000, 1'000'000);
    const auto off = *rc::gen::inRange<Millicores>(10, 90);
    RC_ASSERT(is_quota_of(limit, limit * period / 1000, period));
    RC_ASSERT(!is_quota_of(limit, (limit + off) * period / 1000, period));
    RC_ASSERT(!is_quota_of(limit, (limit - off) * period / 1000, period));
  });
}

}  // namespace
}  // namespace inforce::limits
