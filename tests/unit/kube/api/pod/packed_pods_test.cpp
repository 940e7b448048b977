#include "kube/api/pod/packed_pods.h"

#include "areas/limits/fake_node.h"
#include "kube/api/pod/pod_json.h"

namespace inforce::limits {
namespace {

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
