#include "areas/rollout/traffic/routers/rules.h"

#include <fmt/ranges.h>

#include "property.h"
#include "support.h"

namespace inforce::rollout {
namespace {

Claim claim_for(const std::string& service, Share share) {
  return {.workload = service,
          .service = service,
          .route = "r",
          .share = std::move(share),
          .token = "t",
          .has_witness = true};
}

Value route_with(const Value& rules, const std::vector<Claim>& claims) {
  Value route = yaml("{metadata: {namespace: shop}}");
  route.ensure("metadata").ensure("annotations").set(kClaimsAnnotation, annotation_for(claims));
  route.ensure("spec").set("rules", rules);
  return route;
}

LaidOver with_a_match(const std::string& rules, const std::string& match) {
  return lay_over(yaml("{rules: " + rules + "}")["rules"], "shop",
                  std::vector{claim_for("web", {0, "[" + match + "]"})});
}

// Even with no saved copy, as when someone edits the split route.
TEST(RouteRules, TheOwnersRulesCanBeHadBackAndEachBackendKeepsItsShare) {
  expect_property([] {
    std::vector<std::string> rules;
    for (int rule = *rc::gen::inRange(1, 4); rule > 0; --rule) {
      std::vector<std::string> backends;
      for (const char* name : {"web", "api", "other"}) {
        if (*rc::gen::arbitrary<bool>())
          backends.push_back(fmt::format("{{name: {}, weight: {}}}", name, *rc::gen::element(0, 1, 3, 100, 10'000)));
      }
      rules.push_back(fmt::format("{{matches: [{{path: {{type: PathPrefix, value: /{}}}}}], backendRefs: [{}]}}", rule,
                                  fmt::join(backends, ",")));
    }
    const Value own = yaml(fmt::format("{{rules: [{}]}}", fmt::join(rules, ",")))["rules"];
    const Count weight = *rc::gen::inRange<Count>(0, 101);
    const std::vector claims{claim_for("api", {0, R"([{"headers":[{"name":"a","value":"b"}]}])"}),
                             claim_for("web", {weight})};
    const Value split = lay_over(own, "shop", claims).rules;
    RC_ASSERT(are_alike(own_rules_of(route_with(split, claims)), own));
    for (std::size_t rule = 0; rule < own.children.size(); ++rule) {
      std::map<std::string, Count> weights;
      for (const Value& backend : split.children[rule]["backendRefs"].children)
        weights[backend["name"].text] = weight_of(backend);
      RC_ASSERT(weights["web-canary"] * 100 == weight * (weights["web"] + weights["web-canary"]));
    }
  });
}

TEST(RouteRules, AServiceOfThatNameElsewhereIsLeftAlone) {
  const Value own =
      yaml("{rules: [{backendRefs: [{name: web, namespace: other}, {name: web, kind: Bucket}]}]}")["rules"];
  EXPECT_TRUE(are_alike(lay_over(own, "shop", std::vector{claim_for("web", {20})}).rules.children[0], own.children[0]));
}

TEST(RouteRules, APathsMatchKeepsTheFiltersThatGuardThatPath) {
  const char* rules =
      "[{backendRefs: [{name: web}]}, {matches: [{path: {value: /admin}}], filters: [{type: Login}], backendRefs: "
      "[{name: web}]},"
      " {matches: [{path: {value: /api}}], backendRefs: [{name: api}]}]";
  EXPECT_EQ(with_a_match(rules, R"({"path":{"value":"/admin/new"}})").rules.children[0]["filters"].children.size(), 1);
  EXPECT_FALSE(with_a_match(rules, R"({"path":{"value":"/administer"}})").rules.children[0]["filters"].is_set());
  EXPECT_THAT(with_a_match(rules, R"({"path":{"value":"/api/v2"}})").problem,
              HasSubstr("does not lead to Service web"));
  EXPECT_THAT(with_a_match(rules, R"({"path":{"type":"RegularExpression","value":"/a.*"}})").problem,
              HasSubstr("could take requests"));
}

TEST(RouteRules, AMatchOnAnotherPathMustNotChangeARewrite) {
  const char* rules = "[{filters: [{urlRewrite: {path: {type: ReplacePrefixMatch}}}], backendRefs: [{name: web}]}]";
  EXPECT_THAT(with_a_match(rules, R"({"path":{"value":"/new"}})").problem, HasSubstr("rewrites its prefix"));
}

}  // namespace
}  // namespace inforce::rollout
