// What an API server's refusals, debug page and metrics are taken to mean.
#include "admission/executing.h"
#include "admission/refusal.h"
#include "admission/server_metrics.h"
#include "property.h"
#include "support.h"

namespace inforce::admission {
namespace {

using Cause = Refusal::Cause;

Refusal refusal_of(int status, const std::string& text, const std::string& reason = "") {
  return read_refusal({{text}, status, reason, text});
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

constexpr const char* kHeader = "PriorityLevelName, RequestIndexInQueue, ArriveTime, StartTime, Verb, APIPath,\n";

std::string row(int place, int second, std::string_view verb, std::string_view path) {
  return fmt::format("low, {}, 2024-01-01T00:00:0{}.123456789Z, , {}, {},\n", place, second, verb, path);
}

TEST(Executing, ListsWritesThatHaveLeftTheirQueue) {
  const std::string page = kHeader + row(-1, 0, "get", kRequestsPage) + row(-1, 1, "create", "/api") +
                           row(-1, 2, "list", "/api") + row(0, 3, "create", "/api") + row(-1, 4, "get, x", "/api");
  EXPECT_THAT(executing_writes(page).value(), ElementsAre(HasSubstr(":01."), HasSubstr(":04.")));
}

TEST(Executing, TrustsNoPageThatLacksItsOwnRequest) {
  EXPECT_FALSE(executing_writes(""));
  EXPECT_FALSE(executing_writes(kHeader));
  EXPECT_FALSE(executing_writes(kHeader + row(-1, 1, "create", "/api")));
  EXPECT_FALSE(executing_writes(kHeader + row(0, 0, "get", kRequestsPage)));
}

TEST(ServerMetrics, AProcessIsKnownByItsStartAlone) {
  MetricFilter filter({kStartTimeMetric});
  ok(filter.feed("# HELP process_start_time_seconds 1\nprocess_start_time_seconds_total 5\nprocess_start_ti"));
  ok(filter.feed("me_seconds 1.70406720025e+09\n"));
  const ServerProcess process = process_in(filter).value();
  EXPECT_EQ(process.text(), "2024-01-01T00:00:00.25Z");
  EXPECT_FALSE(process.is({process.centiseconds + 1}));
  EXPECT_FALSE(process.is({process.centiseconds + 100}));
  EXPECT_TRUE((ServerProcess{500, true}.is({600, true})));
}

}  // namespace
}  // namespace inforce::admission
