#include "areas/limits/judge/expected.h"

#include "areas/limits/fake_node.h"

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

}  // namespace
}  // namespace inforce::limits
