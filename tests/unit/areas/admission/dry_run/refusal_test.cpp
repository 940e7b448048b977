#include "areas/admission/dry_run/refusal.h"

#include "property.h"
#include "support.h"

namespace inforce::admission {
namespace {

using Cause = Refusal::Cause;

Refusal refusal_of(int status, const std::string& text, const std::string& reason = "") {
  return read_refusal({{text}, status, reason, text});
}

TEST(Refusal, ReadsTheBoundsOfBuiltInRules) {
  const auto forbidden = [](const std::string& text) { return refusal_of(403, "pods is forbidden: " + text); };
  const std::string quota = "exceeded quota: q, requested: cpu=2,pods=1, used: cpu=1,pods=4, limited: ";
  EXPECT_EQ(forbidden(quota + "cpu=2,pods=4").cause, Cause::kOverQuota);
  EXPECT_EQ(forbidden(quota + "cpu=1500m,pods=4").cause, Cause::kQuotaDenied);
  EXPECT_EQ(forbidden("failed quota: q: must specify cpu for: app").describe_rule(), "quota \"q\"");
  EXPECT_FALSE(forbidden("failed quota: q: etcd is away").is_denial());
  EXPECT_EQ(forbidden("[minimum cpu usage per Pod is 1500m.  No request is specified, more]").bounds.at(0).amount,
            "1500m");
  EXPECT_EQ(forbidden("cpu max limit to request ratio per Container is 2, but provided ratio is 3").bounds.at(0).field,
            "maxLimitRequestRatio");
  EXPECT_EQ(forbidden("violates PodSecurity \"baseline:v1.30\": host namespaces").rule, "baseline:v1.30");
  EXPECT_EQ(refusal_of(403, "policy \"p\" denied request: failed to configure policy").cause, Cause::kPolicyBroken);
}

TEST(Refusal, TellsTheCausesApart) {
  const std::string forbidden = "pods \"web\" is forbidden: ";
  const std::string policy = forbidden + "ValidatingAdmissionPolicy 'p' with binding 'b' denied request: ";
  EXPECT_EQ(refusal_of(400, "admission webhook \"a\" denied the request without explanation").cause,
            Cause::kWebhookDenied);
  EXPECT_EQ(refusal_of(400, "admission webhook \"a\" does not support dry run").cause, Cause::kOther);
  EXPECT_EQ(refusal_of(500, "Internal error occurred: failed calling webhook \"a\": EOF").cause,
            Cause::kWebhookUnreachable);
  EXPECT_EQ(refusal_of(422, policy + "no").describe_rule(), "policy \"p\" with binding \"b\"");
  EXPECT_EQ(refusal_of(422, policy + "failed to configure binding: no params").cause, Cause::kPolicyBroken);
  EXPECT_EQ(refusal_of(403, forbidden + "exceeded quota: q").cause, Cause::kOverQuota);
  EXPECT_EQ(refusal_of(403, forbidden + "violates PodSecurity").cause, Cause::kOther);
  EXPECT_EQ(refusal_of(403, "pods is forbidden: User \"u\" cannot create").cause, Cause::kNoRight);
  EXPECT_EQ(refusal_of(409, "pods \"web\" already exists", "AlreadyExists").cause, Cause::kAlreadyExists);
  EXPECT_EQ(refusal_of(504, "Timeout").cause, Cause::kUnavailable);
}

TEST(Refusal, NoTextOfARulesOwnChangesWhoDenied) {
  expect_property([](const std::string& text) {
    const auto tail = *rc::gen::element<std::string>("exceeded quota: ", "admission webhook \"b\" denied the request");
    const Refusal refusal = refusal_of(403, "admission webhook \"a\" denied the request: " + text + tail);
    RC_ASSERT(refusal.describe_rule() == "webhook \"a\"" && !refusal.passed_the_rules());
  });
}

}  // namespace
}  // namespace inforce::admission
