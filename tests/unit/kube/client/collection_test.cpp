#include "kube/client/collection.h"

#include "kube/client/list.h"
#include "support.h"

namespace inforce {
namespace {

TEST(Collection, SpellsPathsVerbsAndPatchTypes) {
  const auto line = [](const Request& request) { return request.method + " " + request.target; };
  EXPECT_EQ(line(Collection(resources::kPods).list("limit=1")), "GET /api/v1/pods?limit=1");
  EXPECT_EQ(line(Collection(resources::kNodes, "shop").remove("n1")), "DELETE /api/v1/nodes/n1");
  const Request patch =
      Collection(resources::kDeployments, "shop")
          .patch("web", PatchType::kJson, "[]", {.subresource = "status", .field_manager = "me", .is_dry_run = true});
  EXPECT_EQ(line(patch), "PATCH /apis/apps/v1/namespaces/shop/deployments/web/status?dryRun=All&fieldManager=me");
  EXPECT_EQ(patch.content_type, "application/json-patch+json");
}

TEST(Collection, ANameThatLeadsElsewhereMakesNoRequest) {
  for (const Request& request :
       {Collection(resources::kPods, "shop").remove(""), Collection(resources::kPods, "shop").remove(".."),
        Collection(resources::kPods, "a/b").remove("web")}) {
    EXPECT_THAT(request.fault, HasSubstr("can't be the name"));
    EXPECT_EQ(request.method, "GET");
  }
}

TEST(Request, NamesStayInTheirPlace) {
  EXPECT_EQ(ok(path_segment("a?b#c")), "a%3Fb%23c");
  for (const char* name : {"", "..", "a/b", "%2e"}) EXPECT_FALSE(path_segment(name).has_value()) << name;
  EXPECT_EQ(field_equals("spec.nodeName", "a,b=c"), "spec.nodeName=a\\,b\\=c");
}

}  // namespace
}  // namespace inforce
