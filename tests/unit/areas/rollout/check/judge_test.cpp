#include "areas/rollout/check/judge.h"

#include "areas/rollout/checks.h"
#include "areas/rollout/install/install.h"
#include "support.h"

namespace inforce::rollout {
namespace {

// An idle Rollout of ours on a Deployment of 8 pods. It starts healthy, and each test changes it.
class RolloutJudge : public testing::Test {
 protected:
  RolloutJudge() {
    cluster_.rollouts.push_back(yaml(R"(
metadata: {namespace: shop, name: web, generation: 1}
spec:
  workloadRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  strategy: {canary: {steps: [{replicas: 1}]}}
status: {observedGeneration: 1, phase: Healthy, inforce: {version: 1, protectedUID: u, released: v1}})"));
    workload() = {.meta = {"shop", "web", "u"},
                  .replicas = 8,
                  .fingerprint = "v1",
                  .is_managed = true,
                  .labels = {{std::string(kManagedLabel), "true"}}};
    cluster_.sets["u"] = {{.meta = {"shop", "web-1"},
                           .owner_uid = "u",
                           .fingerprint = "v1",
                           .revision = 1,
                           .replicas = 8,
                           .available = 8,
                           .changed = cluster_.time - std::chrono::hours(1)}};
    cluster_.guards.webhook = yaml(R"(
webhooks:
- name: deployments.inforce.dev
  failurePolicy: Fail
  rules: [{apiGroups: [apps], apiVersions: [v1], operations: [UPDATE], resources: [deployments]}])");
    renew_lease(cluster_.time);
  }

  Workload& workload() { return cluster_.workloads["shop/web"]; }

  void renew_lease(Time time) {
    cluster_.guards.leases[kLeaseName] = std::vector{
        yaml("spec: {holderIdentity: a, leaseDurationSeconds: 15, renewTime: '" + format_time(time) + "'}")};
  }

  std::vector<std::string> faults() const {
    std::vector<std::string> lines;
    for (const Finding& finding : judge(cluster_, "").findings) {
      if (finding.verdict() != Verdict::kInForce)
        lines.push_back(fmt::format("{} {}", name_of(finding.verdict()), finding.check));
    }
    return lines;
  }

  ClusterState cluster_{*parse_time("2030-01-01T12:00:00Z")};
};

TEST_F(RolloutJudge, AHealthyRolloutIsInForce) {
  EXPECT_THAT(faults(), IsEmpty());
  EXPECT_TRUE(judge(cluster_, "").has(Verdict::kInForce));
}

TEST_F(RolloutJudge, AWebhookThatIsGoneIsDriftAndOneThatCannotBeReadIsUnknown) {
  cluster_.guards.webhook = tl::unexpected(ApiError{{"not found"}, 404});
  EXPECT_THAT(faults(), ElementsAre("drift rollout/protection"));
  cluster_.guards.webhook = tl::unexpected(ApiError{{"timed out"}});
  EXPECT_THAT(faults(), ElementsAre("unknown rollout/protection"));
}

TEST_F(RolloutJudge, AControllerMustLead) {
  renew_lease(cluster_.time - std::chrono::minutes(5));
  EXPECT_THAT(faults(), ElementsAre("drift rollout/protection"));
}

TEST_F(RolloutJudge, AProbeOfAnEarlierDeploymentProvesNothing) {
  cluster_.rollouts[0].ensure("status").ensure("inforce").set("protectedUID", "earlier");
  EXPECT_THAT(faults(), ElementsAre("drift rollout/protection"));
}

TEST_F(RolloutJudge, AStatusOfALaterVersionIsUnknown) {
  cluster_.rollouts[0].ensure("status").ensure("inforce").set_number("version", RolloutStatus::kVersion + 1);
  EXPECT_THAT(faults(), ElementsAre("unknown rollout/protection"));
}

TEST_F(RolloutJudge, AHoldWithNoRolloutIsDrift) {
  cluster_.rollouts.clear();
  workload().hold.emplace();
  EXPECT_THAT(faults(), ElementsAre("drift rollout/protection"));
  cluster_.has_every_rollout = false;
  EXPECT_THAT(faults(), IsEmpty());
}

TEST_F(RolloutJudge, DriftThatIsSeenOnceIsPending) {
  const Judgement healthy = judge(cluster_, "");
  workload().is_managed = false;
  const Judgement broken = judge(cluster_, "");
  for (const Judgement* before : {&healthy, &broken}) {
    Judgement now = broken;
    allow_for_change(now, *before, cluster_.time);
    EXPECT_EQ(now.has(Verdict::kDrift), before == &broken);
  }
}

}  // namespace
}  // namespace inforce::rollout
