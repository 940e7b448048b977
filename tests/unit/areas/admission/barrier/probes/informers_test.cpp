#include "areas/admission/barrier/probes/informers.h"

#include "support.h"

namespace inforce::admission {
namespace {

RuleVersion stored(RuleKind kind, const std::string& name, int revision) {
  return {Rule::read(kind, yaml(fmt::format("metadata: {{name: {0}, namespace: {0}, uid: {0}, resourceVersion: '{1}'}}",
                                            name, revision)))};
}

TEST(Informers, TheLatestOfAKindVouchesForTheRest) {
  const auto informers = informers_of(
      {{stored(RuleKind::kQuota, "a", 9), stored(RuleKind::kQuota, "b", 10), stored(RuleKind::kQuota, "c", 2)}});
  ASSERT_EQ(informers.size(), 1);
  EXPECT_EQ(informers[0].param_ref["namespace"].text, "b");
  EXPECT_FALSE(informers[0].holds_parameters({{"b", "9"}}));
  EXPECT_FALSE(informers[0].holds_parameters({{"another", "11"}}));
  EXPECT_TRUE(informers[0].holds_parameters({{"another", "1"}, {"b", "11"}}));
}

TEST(Informers, AParameterThatWasDeletedMustBeGone) {
  const RuleVersion binding{.rule = Rule::read(RuleKind::kBinding, yaml("spec: {paramRef: {selector: {}}}")),
                            .policy = Rule::read(RuleKind::kPolicy, yaml("spec: {paramKind: {kind: Knob}}")),
                            .parameters = {.objects = {stored(RuleKind::kQuota, "a", 5).rule.object}}};
  const Informer informer = informers_of({{binding}}).back();
  EXPECT_TRUE(informer.holds_parameters({{"a", "5"}}));
  EXPECT_FALSE(informer.holds_parameters({{"a", "5"}, {"deleted", "3"}}));
}

}  // namespace
}  // namespace inforce::admission
