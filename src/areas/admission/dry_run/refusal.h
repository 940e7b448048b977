// Why the API server refused a create. It says so only in words, which are the same from 1.22 on. No I/O.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kube/client/client.h"

namespace inforce::admission {

struct Refusal {
  enum class Cause {
    kWebhookDenied,
    kPolicyDenied,
    kPodSecurityDenied,
    kLimitRangeDenied,
    kWebhookUnreachable,  // the call failed, under failurePolicy: Fail
    kPolicyBroken,  // it can't be compiled or given its parameters, or a mutation fails; under failurePolicy: Fail
    // These three come after every webhook and policy, so all of those allowed the object.
    kAlreadyExists,
    kOverQuota,    // together with what is there
    kQuotaDenied,  // even in an empty namespace
    kInvalid,
    kNoRight,
    kUnavailable,  // no answer, or one that says nothing of the object
    kOther,        // such as a built-in admission plugin
  };

  struct Bound {
    std::string resource;
    std::string amount;
    std::string field;  // of a limit range: min, max or maxLimitRequestRatio
    std::string type;   // of a limit range, such as Container
  };

  Cause cause;
  std::string rule;           // the webhook, the policy, the quota, or a Pod Security level such as baseline:latest
  std::string binding;        // of the policy, if the server names it
  std::string message;        // a rule's own words; else the server's
  std::vector<Bound> bounds;  // those of a quota that were passed, or the first of a limit range

  [[nodiscard]] bool is_by_a_quota() const { return cause == Cause::kOverQuota || cause == Cause::kQuotaDenied; }
  [[nodiscard]] bool passed_the_rules() const { return cause == Cause::kAlreadyExists || is_by_a_quota(); }
  // Whether a rule has found fault with the object itself.
  [[nodiscard]] bool is_denial() const { return cause <= Cause::kLimitRangeDenied || cause == Cause::kQuotaDenied; }
  // Many a policy denies a missing field this way, and so does one with a misspelt field.
  [[nodiscard]] bool is_by_an_error() const;
  // Such as `webhook "a.example"`, or `policy "a" with binding "b"`
  [[nodiscard]] std::string describe_rule() const;
  // The message, with the rule behind it if there is one.
  [[nodiscard]] std::string describe() const;
};

Refusal read_refusal(const ApiError& error);
// None if the create was allowed.
inline std::optional<Refusal> refusal_in(const ApiResult<std::string>& reply) {
  return reply ? std::nullopt : std::optional(read_refusal(reply.error()));
}

}  // namespace inforce::admission
