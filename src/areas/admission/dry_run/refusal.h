// Why the API server refused a create. It says so only in words, which are the same from 1.22 on. No I/O.
#pragma once

#include <string>

#include "kube/client/client.h"

namespace inforce::admission {

struct Refusal {
  enum class Cause {
    kWebhookDenied,
    kPolicyDenied,
    kWebhookUnreachable,  // the call failed, under failurePolicy: Fail
    kPolicyBroken,        // it can't be compiled or given its parameters, under failurePolicy: Fail
    // These two come after every webhook and policy, so all of those allowed the object.
    kAlreadyExists,
    kOverQuota,
    kInvalid,
    kNoRight,
    kUnavailable,  // no answer, or one that says nothing of the object
    kOther,        // such as a built-in admission plugin
  };

  Cause cause;
  std::string rule;     // the webhook or the policy
  std::string binding;  // of the policy, if the server names it
  std::string message;  // a rule's own words; else the server's

  [[nodiscard]] bool passed_the_rules() const { return cause == Cause::kAlreadyExists || cause == Cause::kOverQuota; }
  // Many a policy denies a missing field this way, and so does one with a misspelt field.
  [[nodiscard]] bool is_by_an_error() const;
  // `webhook "a.example"`, or `policy "a" with binding "b"`
  [[nodiscard]] std::string describe_rule() const;
};

Refusal read_refusal(const ApiError& error);

}  // namespace inforce::admission
