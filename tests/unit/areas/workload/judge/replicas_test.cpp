#include "areas/workload/judge/replicas.h"

#include <fmt/format.h>

#include "areas/workload/inventory/pod_collector.h"
#include "support.h"

namespace inforce::workload {
namespace {

// It is noon. The workload was made the day before, and its status was written then.
class ReplicasTest : public testing::Test {
 protected:
  void add_pod(const std::string& status, const std::string& hash = "a",
               const std::string& created = "2030-01-01T00:00:00Z") {
    std::string json = to_json(yaml(fmt::format(
        R"({{metadata: {{namespace: shop, name: p, creationTimestamp: "{}", labels: {{pod-template-hash: {}}},
        ownerReferences: [{{controller: true, kind: ReplicaSet, name: web-{}}}]}}, spec: {{nodeName: node, containers: [{{name: app}}]}}, status: {}}})",
        created, hash, hash, status)));
    ok(collector_.add(JsonView(json)));
  }

  Finding judge(const std::string& status, int generation = 1) {
    const Value object = yaml(fmt::format(
        R"({{metadata: {{namespace: shop, name: web, generation: {}, creationTimestamp: "2030-01-01T00:00:00Z",
        managedFields: [{{subresource: status, time: "2030-01-01T00:01:00Z"}}]}}, spec: {{replicas: 1, progressDeadlineSeconds: 600}},
        status: {{observedGeneration: 1, {}}}}})",
        generation, status));
    const Declared declared{resources::kDeployments, object};
    return *judge_replicas(declared, add_declared(declared, judging_, inventory_), judging_,
                           [](const std::string&) { return Refusal(); });
  }

  static std::string ready(const std::string& is_ready, const std::string& time, const std::string& more = "") {
    return fmt::format(R"({{conditions: [{{type: Ready, status: "{}", lastTransitionTime: "2030-01-02T{}Z"}}], {}}})",
                       is_ready, time, more);
  }

  static std::string crashing(const std::string& back_off, int restarts) {
    return ready(
        "False", "11:59:50",
        fmt::format(
            R"(containerStatuses: [{{name: app, restartCount: {}, lastState: {{terminated: {{finishedAt: "2030-01-02T11:59:50Z"}}}},
        state: {{waiting: {{reason: CrashLoopBackOff, message: "back-off {} restarting failed container"}}}}}}])",
            restarts, back_off));
  }

  static constexpr const char* kHealthy = "replicas: 1, updatedReplicas: 1, availableReplicas: 1";
  static constexpr const char* kShort = "replicas: 1, updatedReplicas: 1";

 private:
  Time now_ = *parse_time("2030-01-02T12:00:00Z");
  Judging judging_{.now = now_, .pods_listed = now_};
  Inventory inventory_;
  PodCollector collector_{inventory_};
};

TEST_F(ReplicasTest, AStatusThatThePodsContradictIsNotBelieved) {
  EXPECT_EQ(judge(kHealthy).verdict(), Verdict::kPending);
  add_pod(ready("False", "11:00:00"));
  EXPECT_EQ(judge(kHealthy).verdict(), Verdict::kDrift);
}

TEST_F(ReplicasTest, AnOldPodThatHasJustFailedGetsTheWholeDeadline) {
  add_pod(ready("False", "11:55:00"));
  EXPECT_EQ(judge(kShort).conclusion.deadline(), parse_time("2030-01-02T12:05:00Z"));
}

TEST_F(ReplicasTest, AChangeOfScaleThatLeftNoTimeIsNotTakenForAnOldOne) {
  add_pod(ready("True", "01:00:00"));
  EXPECT_EQ(judge(kHealthy).verdict(), Verdict::kInForce);
  EXPECT_EQ(judge(kHealthy, 2).verdict(), Verdict::kPending);
}

TEST_F(ReplicasTest, ALongCrashLoopIsDriftThoughEachStartMadeThePodReady) {
  add_pod(crashing("5m0s", 40));
  const Finding finding = judge(kShort);
  EXPECT_EQ(std::pair(finding.verdict(), finding.detail("cause")),
            std::pair(Verdict::kDrift, std::string_view("crash")));
}

TEST_F(ReplicasTest, OldRestartsDoNotAgeANewCrashLoop) {
  add_pod(crashing("40s", 40));
  EXPECT_EQ(judge(kShort).verdict(), Verdict::kPending);
}

TEST_F(ReplicasTest, TwoHashesAreOneTemplateIfAnOlderStatusSaysSo) {
  add_pod(ready("True", "01:00:00"));
  add_pod(ready("True", "02:00:00"), "b");
  EXPECT_EQ(judge(kHealthy).verdict(), Verdict::kInForce);
}

TEST_F(ReplicasTest, ARuntimesMessageIsNotRepeated) {
  add_pod(ready(
      "False", "01:00:00",
      "containerStatuses: [{name: app, state: {waiting: {reason: RunContainerError, message: exec -phunter2}}}]"));
  EXPECT_THAT(judge(kShort).reason, testing::EndsWith("(RunContainerError)"));
}

TEST_F(ReplicasTest, AnUpdateThatMakesProgressMayTakeLongerThanTheDeadline) {
  add_pod(ready("False", "01:00:00"));
  add_pod(ready("False", "11:58:00"), "b", "2030-01-02T11:58:00Z");
  const Finding finding = judge(
      R"(replicas: 2, updatedReplicas: 1, conditions: [{type: Progressing, reason: ReplicaSetUpdated, lastUpdateTime: "2030-01-02T11:58:00Z"}])");
  EXPECT_EQ(finding.conclusion.deadline(), parse_time("2030-01-02T12:08:00Z"));
}

}  // namespace
}  // namespace inforce::workload
