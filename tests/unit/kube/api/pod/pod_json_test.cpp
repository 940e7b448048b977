#include "kube/api/pod/pod_json.h"

#include "support.h"

namespace inforce {
namespace {

const char* const kPod = R"(kind: Pod
metadata:
  name: web
  namespace: shop
  uid: u-1
  labels: {app: web}
  annotations: {kubernetes.io/config.hash: abc, note: SECRET}
  managedFields:
  - {time: "2024-01-01T00:00:00Z"}
  - {time: "2024-01-02T00:00:00Z", subresource: resize, fieldsV1: {"f:spec": {}}}
  - {time: "2024-01-03T00:00:00Z", subresource: status}
  - {time: "2024-01-04T00:00:00Z", fieldsV1: {"f:metadata": {}}}
spec:
  containers:
  - name: app
    command: [SECRET]
    env: [{name: A, value: SECRET}]
    resources: {limits: {cpu: 0.5, memory: 128Mi}, requests: {cpu: "0"}}
  initContainers:
  - {name: side, restartPolicy: Always, resources: null}
  overhead: {memory: 1Mi}
status:
  phase: Running
  conditions:
  - {type: PodResizeInProgress, status: "True"}
  - {type: PodResizePending, status: "True", reason: Infeasible, message: too big}
  containerStatuses:
  - {name: app, containerID: "cri-o://c1", state: {running: {}}, resources: {limits: {cpu: 1}}}
)";

TEST(Pod, IsReadWithSidecarsFirstAndStatusesJoined) {
  const Pod pod = ok(pods_in(kPod)).at(0);
  EXPECT_EQ(pod.containers.at(0).role, Container::Role::kSidecar);
  const Container& app = pod.containers.at(1);
  EXPECT_EQ(app.id, "c1");
  EXPECT_EQ(app.resources.cpu_limit.millis(), 500);
  EXPECT_TRUE(app.resources.has_cpu_request);
  EXPECT_EQ(app.reported->cpu_limit.millis(), 1000);
  EXPECT_EQ(pod.resize->stage, Resize::Stage::kInfeasible);
  EXPECT_EQ(pod.last_spec_write, parse_time("2024-01-02T00:00:00Z"));
}

TEST(Pod, WritesBackWhatItKeepsAndNoSecret) {
  std::string json = pod_to_json(ok(pods_in(kPod)).at(0));
  EXPECT_THAT(json, Not(HasSubstr("SECRET")));
  const Pod again = ok(parse_pod(JsonView(json), {.keep_labels = true}));
  EXPECT_EQ(pod_to_json(again), json);
  EXPECT_EQ(*again.static_hash, "abc");
  EXPECT_EQ(again.overhead->memory_request.units(), 1 << 20);
  EXPECT_EQ(again.resize->message, "too big");
}

TEST(Pod, ABadValueIsNamedByLine) {
  std::string text = std::string("---\nkind: Service\n---\n") + kPod;
  text.replace(text.find("128Mi"), 5, "128MB");
  EXPECT_EQ(error_of(pods_in(text)),
            "pods.yaml:21: memory: expected a quantity such as 500m or 128Mi, found \"128MB\"");
}

}  // namespace
}  // namespace inforce
