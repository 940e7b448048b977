#include "kube/api/manifests.h"

#include "kube/api/pod/pod_json.h"
#include "support.h"

namespace inforce {
namespace {

TEST(Manifests, FindsPodsInEveryKindOfList) {
  const std::string bare = R"("metadata":{"name":"a"},"spec":{"containers":[{"name":"c"}]})";
  const std::string pod = R"({"kind":"Pod",)" + bare + "}";
  for (const std::string& text :
       {R"({"kind":"PodList","items":[{)" + bare + "}]}", R"({"items":[{)" + bare + R"(}],"kind":"PodList"} )",
        "items: [{" + bare + "}]\nkind: PodList", R"({"items":[{"kind":"Secret"},)" + pod + R"(],"kind":"List"})",
        "kind: List\nitems: [{kind: List, items: [" + pod + "]}]"}) {
    EXPECT_EQ(ok(pods_in(text)).size(), 1U) << text;
  }
}

TEST(Manifests, ASecondJsonListIsNotLost) {
  const std::string list =
      R"({"kind":"PodList","items":[{"metadata":{"name":"a"},"spec":{"containers":[{"name":"c"}]}}]})";
  EXPECT_EQ(ok(pods_in(list + "\n" + list)).size(), 2U);
}

TEST(Manifests, ACutOffListIsAnError) {
  EXPECT_THAT(error_of(pods_in("items:\n- kind: Pod\n  metadata: {name: a}\n  spec: {containers: [{name: c}]}\n")),
              HasSubstr("kind: must be given"));
  EXPECT_THAT(error_of(pods_in("{\"kind\":\"PodList\",\n\"items\":[{\"metadata\":")), HasSubstr("pods.yaml:"));
}

}  // namespace
}  // namespace inforce
