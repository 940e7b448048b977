#include "areas/rollout/traffic/claim.h"

#include "support.h"

namespace inforce::rollout {
namespace {

TEST(Claim, VersionOneReadsAndIsWrittenAsItWas) {
  const std::string stored =
      R"({"claims":[{"kind":"Deployment","matches":"","modifier":"","pin":"v1","route":"r","service":"web","token":"t",)"
      R"("used":true,"weight":20,"witness":true,"workload":"w"}],"version":1})";
  Value route;
  route.ensure("metadata").ensure("annotations").set(kClaimsAnnotation, stored);
  const Claim expected{Kind::kDeployment, "w", "web", "v1", "r", Share{20}, true, "t", true};
  EXPECT_THAT(claims_on(route), ElementsAre(expected));
  EXPECT_EQ(annotation_for({expected}), stored);
}

}  // namespace
}  // namespace inforce::rollout
