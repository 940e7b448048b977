#include "areas/admission/lint/lint.h"

#include "areas/admission/checks.h"
#include "support.h"

namespace inforce::admission {
namespace {

class Lint : public testing::Test {
 protected:
  Lint() {
    for (const RuleKind kind : kRuleKinds) cluster_.rules[kind] = std::vector<Rule>();
    cluster_.discovery->resources.push_back(
        {.version = "v1", .name = "pods", .kind = "Pod", .is_namespaced = true, .verbs = {"create"}});
    cluster_.namespaces = std::map<std::string, Labels>{{"kube-system", {}}, {"shop", {{"guarded", "yes"}}}};
  }

  void store(RuleKind kind, const std::string& fields) {
    cluster_.rules[kind]->push_back(Rule::read(kind, yaml("{metadata: {name: rule}, " + fields + "}")));
  }

  void store_webhook(const std::string& more = "failurePolicy: Fail") {
    store(RuleKind::kValidating, fmt::format("webhooks: [{{name: a.example, clientConfig: {{service: {{namespace: "
                                             "shop, name: hook, port: 443}}}}, rules: [{}], {}}}]",
                                             kOnPods, more));
    cluster_.backends[service()] = Backend{.exists = true, .ports = {{"443", 1}}};
  }

  void store_policy(const std::string& more = "") {
    store(RuleKind::kPolicy,
          fmt::format("spec: {{matchConstraints: {{resourceRules: [{}]}}, validations: [{{expression: a}}], {}}}",
                      kOnPods, more));
  }

  ServiceName service() { return *cluster_.all(RuleKind::kValidating).at(0).webhooks.at(0).service; }

  std::vector<std::string> verdicts_of(std::string_view check) const {
    Report report({}, {.lists_in_force = true});
    lint(cluster_, "kubectl", report);
    std::vector<std::string> verdicts;
    for (const Finding& finding : report.findings()) {
      if (finding.check == check) verdicts.emplace_back(name_of(finding.verdict()));
    }
    return verdicts;
  }

  static constexpr const char* kOnPods =
      "{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [pods]}";
  ClusterState cluster_;
};

TEST_F(Lint, ABackendIsInForceOnlyWithAReadyEndpoint) {
  store_webhook();
  EXPECT_THAT(verdicts_of(kBackend), ElementsAre("in-force"));
  cluster_.backends[service()]->ports[0].ready = 0;
  EXPECT_THAT(verdicts_of(kBackend), ElementsAre("drift"));
  cluster_.backends[service()] = tl::unexpected(ApiError{{"timed out"}});
  EXPECT_THAT(verdicts_of(kBackend), ElementsAre("unknown"));
}

TEST_F(Lint, AServiceNeedsACaBundle) {
  store_webhook();
  EXPECT_THAT(verdicts_of(kCaBundle), ElementsAre("drift"));
}

TEST_F(Lint, AWebhookThatGuardsKubeSystemCanLockItOut) {
  store_webhook();
  store_webhook("failurePolicy: Fail, namespaceSelector: {matchLabels: {guarded: 'yes'}}");
  EXPECT_THAT(verdicts_of(kLockout), ElementsAre("warning", "in-force"));
}

TEST_F(Lint, APolicyAndItsBindingNeedEachOther) {
  store_policy();
  EXPECT_THAT(verdicts_of(kBinding), ElementsAre("warning"));
  store(RuleKind::kBinding, "spec: {policyName: rule, validationActions: [Warn]}");
  EXPECT_THAT(verdicts_of(kBinding), ElementsAre("in-force", "in-force"));
  EXPECT_THAT(verdicts_of(kAction), ElementsAre("warning"));
  cluster_.rules[RuleKind::kPolicy]->clear();
  EXPECT_THAT(verdicts_of(kBinding), ElementsAre("drift"));
}

TEST_F(Lint, BindingsThatCannotBeListedSayNothingOfAPolicy) {
  store_policy();
  cluster_.rules[RuleKind::kBinding] = tl::unexpected(ApiError{{"forbidden"}, 403});
  EXPECT_THAT(verdicts_of(kBinding), IsEmpty());
  EXPECT_THAT(verdicts_of(kAccess), ElementsAre("unknown"));
}

TEST_F(Lint, ParametersMustBeFound) {
  store_policy("paramKind: {apiVersion: v1, kind: ConfigMap}");
  store(RuleKind::kBinding,
        "spec: {policyName: rule, validationActions: [Deny], paramRef: {name: p, namespace: shop}}");
  cluster_.parameters[{RuleKind::kBinding, "rule"}] = std::set<std::string>();
  EXPECT_THAT(verdicts_of(kParameters), ElementsAre("drift"));
  cluster_.parameters[{RuleKind::kBinding, "rule"}]->insert("shop");
  EXPECT_THAT(verdicts_of(kParameters), ElementsAre("in-force"));
}

}  // namespace
}  // namespace inforce::admission
