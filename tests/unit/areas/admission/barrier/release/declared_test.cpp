#include "areas/admission/barrier/release/declared.h"

#include "support.h"

namespace inforce::admission {
namespace {

std::string difference(const std::string& declared, const std::string& stored) {
  return first_difference({"rule.yaml", yaml(declared)}, yaml(stored));
}

TEST(Declared, AllowsForDefaultsAndAnInjectedAuthorityAndNothingElse) {
  const std::string declared =
      "apiVersion: admissionregistration.k8s.io/v1\nkind: MutatingWebhookConfiguration\n"
      "webhooks: [{name: a, timeoutSeconds: '5', clientConfig: {caBundle: Cg==}}]";
  const std::string stored = "webhooks: [{name: a, timeoutSeconds: 5, clientConfig: {caBundle: QQ==}, ";
  EXPECT_EQ(difference(declared, stored + "failurePolicy: Fail, objectSelector: {}}]"), "");
  EXPECT_EQ(difference(declared, stored + "failurePolicy: Ignore}]"),
            "rule.yaml:3: webhooks[0].failurePolicy is in the stored object, but not here");
  EXPECT_THAT(difference(declared, stored + "objectSelector: {matchLabels: {a: ''}}}]"), HasSubstr("matchLabels.a"));
}

TEST(Declared, TellsADroppedFieldFromAChangedOne) {
  const Manifest declared{"rule.yaml", yaml("apiVersion: admissionregistration.k8s.io/v1\n"
                                            "kind: MutatingWebhookConfiguration\nwebhooks: [{name: a, novel: b}]")};
  EXPECT_EQ(dropped_field(declared, yaml("webhooks: [{name: a}]")),
            "rule.yaml:3: webhooks[0].novel is not in the stored object");
  EXPECT_EQ(dropped_field(declared, yaml("webhooks: [{name: a, novel: is not in the stored object}]")), "");
}

TEST(Declared, ComparesAQuotaByItsAmountsAndItsScopes) {
  const std::string declared = "{apiVersion: v1, kind: ResourceQuota, spec: {hard: {memory: 1024Mi, pods: 0}}}";
  EXPECT_EQ(difference(declared, "spec: {hard: {memory: 1Gi, pods: '0'}}"), "");
  EXPECT_THAT(difference(declared, "spec: {hard: {memory: 1Gi}}"), HasSubstr("spec.hard.pods"));
  EXPECT_THAT(difference(declared, "spec: {hard: {memory: 1Gi, pods: '0'}, scopes: [BestEffort]}"),
              HasSubstr("scopes"));
}

TEST(Declared, ComparesASecretWithoutShowingIt) {
  const std::string declared = "{apiVersion: v1, kind: Secret, stringData: {a: A}}";
  EXPECT_EQ(difference(declared, "{type: Opaque, data: {a: QQ==}}"), "");
  EXPECT_EQ(difference(declared, "data: {a: Qg==}"), "rule.yaml:1: data.a differs in the stored object");
}

}  // namespace
}  // namespace inforce::admission
