#include "areas/rollout/webhook/review.h"

#include "base/text.h"
#include "support.h"

namespace inforce::rollout {
namespace {

TEST(Review, UnquotesTheFieldsThatAreNumbersOrTruthValuesAndNoOthers) {
  const Value reply = yaml(ok(review(R"({"request": {"uid": "1", "kind": {"kind": "Rollout"}, "object": {
      "apiVersion": "rollouts.kruise.io/v1beta1", "kind": "Rollout", "metadata": {"name": "web", "namespace": "shop"},
      "spec": {"disabled": "false", "workloadRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "true"},
               "strategy": {"canary": {"enableExtraWorkloadForCanary": false,
                                       "steps": [{"replicas": "2"}, {"replicas": "100%"}]}}}}}})",
                                     "controller"))
                               .reply);
  EXPECT_EQ(base64_decode(reply["response"]["patch"].text),
            R"([{"op":"add","path":"/spec/disabled","value":false},)"
            R"({"op":"add","path":"/spec/strategy/canary/steps/0/replicas","value":2}])");
}

}  // namespace
}  // namespace inforce::rollout
