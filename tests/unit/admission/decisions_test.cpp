#include "admission/bypass.h"
#include "admission/census.h"
#include "admission/changes.h"
#include "admission/declared.h"
#include "admission/executing.h"
#include "admission/outcome.h"
#include "support.h"

namespace inforce::admission {
namespace {

using std::chrono::seconds;

Node yaml(const std::string& text) { return ok(read_document("file", text)); }

std::string page_with(const std::vector<int>& writes) {
  std::string page =
      fmt::format("RequestIndexInQueue, ArriveTime, StartTime, Verb, APIPath\n-1, , , get, {}\n", kRequestsPage);
  for (const int second : writes) page += fmt::format("-1, 2024-01-01T00:00:0{}Z, , create, /api\n", second);
  return page;
}

Proof witnessed_at(Proof::Instant time) {
  Proof proof;
  proof.loaded();
  proof.witnessed(time);
  return proof;
}

TEST(Proof, OutlastsEarlierWritesAndNoLaterOnes) {
  Proof proof = witnessed_at({});
  proof.saw_requests(page_with({1, 2}), {});
  proof.saw_requests(page_with({2, 3}), {});
  EXPECT_EQ(proof.status(), "waiting for earlier writes to end: 1 write still running");
  proof.saw_requests(page_with({3, 4}), {});
  EXPECT_EQ(proof.status(), "drained");
}

TEST(Proof, WaitsOutTheLongestWriteWhereItCannotLook) {
  const Proof::Instant start;
  Proof proof = witnessed_at(start);
  proof.saw_requests(std::string("PriorityLevelName\n"), start + seconds(34));
  EXPECT_EQ(proof.step(), Proof::Step::kOutlast);
  proof.saw_requests(std::string("PriorityLevelName\n"), start + seconds(36));
  EXPECT_EQ(proof.status(), "waited");
}

TEST(Census, AllAreReachedOnlyIfSomethingCountsThem) {
  EXPECT_THAT(why_not_all({}, 0, {.servers = 1}), HasSubstr("unknown number"));
  EXPECT_EQ(why_not_all({}, 1, {.servers = 1}), "");
  EXPECT_EQ(why_not_all({.leases = 3}, 0, {.servers = 3}), "");
  EXPECT_THAT(why_not_all({.leases = 3}, 1, {.servers = 1}), HasSubstr("the Leases show 3"));
  EXPECT_THAT(why_not_all({.leases = 1, .addresses = {"a", "b"}}, 0, {.servers = 1}),
              HasSubstr("EndpointSlices show 2"));
  // Servers on one host share a Lease.
  EXPECT_THAT(why_not_all({.leases = 1}, 0, {.servers = 2, .most_at_once = 2, .has_balancer = true}),
              HasSubstr("there may be more"));
}

TEST(Outcome, NamesALeaseThatIsNoLongerRenewed) {
  const Subject subject{Rule::read(RuleKind::kMutating, {})};
  EXPECT_THAT(not_covered(subject, {.stale_leases = 1}),
              ElementsAre(Not(HasSubstr("audit")), HasSubstr("cut off from etcd")));
}

TEST(Bypass, AnObjectIsOlderOnlyByMoreThanAMinute) {
  const Time changed = *parse_time("2024-01-01T00:10:00Z");
  const auto verdict = [&](seconds age) {
    return judge_replayed({.created = changed - age, .refusal = Refusal{Refusal::Cause::kWebhookDenied}},
                          {.changed = changed}, "user")
        .verdict();
  };
  EXPECT_EQ(verdict(seconds(-5)), Verdict::kDrift);
  EXPECT_EQ(verdict(seconds(60)), Verdict::kDrift);
  EXPECT_EQ(verdict(seconds(61)), Verdict::kWarning);
}

TEST(Rules, ARotatedAuthorityIsNoChange) {
  const Node rule = yaml(R"(metadata:
  generation: 3
  creationTimestamp: "2024-01-01T00:00:00Z"
  managedFields:
  - {time: "2024-02-01T00:00:00Z", fieldsV1: {"f:webhooks": {"k:a": {"f:rules": {}}}}}
  - {time: "2024-03-01T00:00:00Z", fieldsV1: {"f:webhooks": {"k:a": {"f:clientConfig": {"f:caBundle": {}}}}}})");
  EXPECT_EQ(last_change_of(rule), parse_time("2024-02-01T00:00:00Z"));
}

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

TEST(Declared, ComparesASecretWithoutShowingIt) {
  const std::string declared = "{apiVersion: v1, kind: Secret, stringData: {a: A}}";
  EXPECT_EQ(difference(declared, "{type: Opaque, data: {a: QQ==}}"), "");
  EXPECT_EQ(difference(declared, "data: {a: Qg==}"), "rule.yaml:1: data.a differs in the stored object");
}

TEST(Changes, LeavesOutDefaultsAndOtherSpellings) {
  const Node sent = yaml("{metadata: {labels: {old: x}}, spec: {cpu: 0.5, containers: [{name: app}]}}");
  const Node reply = yaml(R"(
metadata:
  labels: {team: a}
  managedFields:
  - fieldsV1: {"f:metadata": {"f:labels": {"f:old": {}}}, "f:spec": {"f:cpu": {}, "f:dnsPolicy": {}, "f:containers": {"k:app": {"f:name": {}}}}}
spec: {cpu: 500m, dnsPolicy: ClusterFirst, priority: 0, containers: [{name: proxy}, {name: app}]})");
  std::vector<std::string> texts;
  for (const Change& change : changes_in(reply, sent)) {
    if (!change.may_be_built_in) texts.push_back(change.text());
  }
  EXPECT_THAT(texts,
              ElementsAre("metadata.labels.team", "metadata.labels.old (removed)", "spec.containers[].name=\"proxy\""));
}

}  // namespace
}  // namespace inforce::admission
