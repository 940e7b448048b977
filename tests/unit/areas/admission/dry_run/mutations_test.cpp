#include "areas/admission/dry_run/mutations.h"

#include "support.h"

namespace inforce::admission {
namespace {

TEST(Changes, LeavesOutDefaultsAndOtherSpellings) {
  const Value sent = yaml("{metadata: {labels: {old: x}}, spec: {cpu: 0.5, containers: [{name: app}]}}");
  const Value reply = yaml(R"(
metadata:
  labels: {team: a}
  managedFields:
  - fieldsV1: {"f:metadata": {"f:labels": {"f:old": {}}}, "f:spec": {"f:cpu": {}, "f:dnsPolicy": {}, "f:containers": {"k:app": {"f:name": {}}}}}
spec: {cpu: 500m, dnsPolicy: ClusterFirst, priority: 0, containers: [{name: proxy}, {name: app}]})");
  std::vector<std::string> texts;
  for (const Mutation& change : changes_in(reply, sent)) {
    if (!change.may_be_built_in) texts.push_back(change.text());
  }
  EXPECT_THAT(texts,
              ElementsAre("metadata.labels.team", "metadata.labels.old (removed)", "spec.containers[].name=\"proxy\""));
}

}  // namespace
}  // namespace inforce::admission
