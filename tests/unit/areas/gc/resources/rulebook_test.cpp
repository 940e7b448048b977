#include "areas/gc/resources/rulebook.h"

#include "support.h"

namespace inforce::gc {
namespace {

PolicyResource stored_policy(const Resource& resource, const std::string& spec) {
  return PolicyResource::read_stored(resource, yaml("metadata: {name: p, namespace: a}\nspec: " + spec));
}

struct Judged {
  std::vector<RetentionRule> rules;
  std::string blocker;
};

Judged rules_under(const std::vector<std::string>& defaults, const std::string& team_rule) {
  std::vector<PolicyResource> of_the_cluster;
  of_the_cluster.reserve(defaults.size());
  for (const std::string& spec : defaults) of_the_cluster.push_back(stored_policy(kClusterRetentionPolicies, spec));
  const Discovery discovery{{{"batch", "v1", "jobs", "Job", true, {"delete"}, {"job"}},
                             {"example.com", "v1", "scans", "Scan", true, {"delete"}}}};
  const Rulebook rulebook(std::move(of_the_cluster), discovery);
  std::vector team{stored_policy(kRetentionPolicies, "{retention: [{name: own, " + team_rule + "}]}")};
  NamespaceRules found = rulebook.rules_for("a", {}, team);
  return {std::move(found.policy.rules), found.blocker};
}

constexpr const char* kJobsByDefault =
    "{retention: [{name: usual, namespace: a, resource: jobs.batch, minAgeHours: 48, requireAnnotations: {k: v}}],"
    " tenants: {resources: [jobs, scans.example.com], minAgeHours: 6}}";

TEST(Rulebook, ATeamsRuleReplacesTheDefaultUnderAnyNameForTheResource) {
  const auto rules = rules_under({kJobsByDefault}, "resource: Job, minAgeHours: 6, batchLimit: 99999").rules;
  ASSERT_EQ(rules.size(), 1);
  EXPECT_EQ(rules[0].name, "own");
  EXPECT_THAT(rules[0].namespaces, ElementsAre("a"));
  EXPECT_EQ(rules[0].required_annotations.at("k"), "v");
  EXPECT_EQ(rules[0].batch_limit, 1000);
}

TEST(Rulebook, TheNarrowestBoundsHold) {
  const std::vector<std::string> two{kJobsByDefault,
                                     "{tenants: {resources: [jobs.batch], minAgeHours: 12, maxAgeHours: 20}}"};
  EXPECT_THAT(rules_under(two, "resource: jobs, minAgeHours: 6").blocker, HasSubstr("no less than 12"));
  EXPECT_THAT(rules_under(two, "resource: jobs, minAgeHours: 21").blocker, HasSubstr("no more than 20"));
  EXPECT_EQ(rules_under(two, "resource: jobs, minAgeHours: 20").rules.at(0).least_age, std::chrono::hours(12));
}

TEST(Rulebook, ATeamCannotLoosenARequiredAnnotation) {
  EXPECT_THAT(rules_under({kJobsByDefault}, "resource: jobs, minAgeHours: 6, requireAnnotations: {k: w}").blocker,
              HasSubstr("requires k=v"));
  EXPECT_EQ(rules_under({kJobsByDefault}, "resource: jobs, minAgeHours: 6, requireAnnotations: {k: '*'}")
                .rules.at(0)
                .required_annotations.at("k"),
            "v");
}

TEST(Rulebook, OnlyTheClusterSaysWhenAKindHasFinished) {
  const std::string scans =
      "{retention: [{name: s, namespace: b, resource: scans, minAgeHours: 1, finished: {condition: Done}}]}";
  EXPECT_THAT(rules_under({kJobsByDefault}, "resource: scans, minAgeHours: 6").blocker,
              HasSubstr("says when scans.example.com have finished"));
  const auto rules = rules_under({kJobsByDefault, scans}, "resource: scans, minAgeHours: 6").rules;
  ASSERT_EQ(rules.size(), 2);
  EXPECT_EQ(rules[0].finish.value_or(Finish{}).condition, "Done");
  EXPECT_EQ(rules[1].name, "usual");
}

}  // namespace
}  // namespace inforce::gc
