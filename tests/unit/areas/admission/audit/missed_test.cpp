#include "areas/admission/audit/missed.h"

#include "support.h"

namespace inforce::admission {
namespace {

std::vector<std::string> missed(const std::string& sent, const std::string& reply, const std::string& managed = "[]") {
  std::vector<std::string> fields;
  for (const Missed& one : missed_mutations(yaml(sent), yaml(reply), yaml(managed))) fields.push_back(one.field);
  return fields;
}

TEST(Missed, NamesAFieldAndNeverItsValue) {
  EXPECT_THAT(missed("{data: {a: x}, args: [a]}", "{data: {a: y, b: z}, args: [a, --token=t]}"),
              ElementsAre("data.a", "data.b", "args[]"));
}

TEST(Missed, AFalseIsAValueAndAnEmptyMapIsNone) {
  EXPECT_THAT(missed("{spec: {}}", "{spec: {automountServiceAccountToken: false, securityContext: {}}}"),
              ElementsAre("spec.automountServiceAccountToken"));
}

TEST(Missed, LetsBeWhatNoAuthorHasWritten) {
  const std::string managed = "[{fieldsV1: {'f:metadata': {'f:labels': {'f:own': {}}}}}]";
  EXPECT_THAT(missed("metadata: {labels: {own: a, by: ann}}", "metadata: {labels: {own: b, by: bob}}", managed),
              ElementsAre("metadata.labels.own"));
}

TEST(Missed, LetsBeAPrefixThatIsAddedAgainAndAnAutoscalersAmounts) {
  EXPECT_THAT(missed("{a: m/app, b: app}", "{a: m/m/app, b: m/app}"), ElementsAre("b"));
  EXPECT_THAT(missed("{metadata: {annotations: {vpaObservedContainers: a}}, a: {resources: {cpu: 1}}}",
                     "{metadata: {annotations: {vpaObservedContainers: a, vpaUpdates: b}}, a: {resources: {cpu: 2}}}"),
              ElementsAre());
}

TEST(Missed, LetsBeATimeAndAnElementThatIsAddedTwice) {
  EXPECT_THAT(missed("{metadata: {annotations: {at: '09:00'}}, spec: {tolerations: [{key: a}]}}",
                     "{metadata: {annotations: {at: '10:00'}}, spec: {tolerations: [{key: a}, {key: a}]}}"),
              ElementsAre());
}

}  // namespace
}  // namespace inforce::admission
