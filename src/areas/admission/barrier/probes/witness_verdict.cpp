#include "areas/admission/barrier/probes/witness_verdict.h"

#include <algorithm>

#include "base/text.h"

namespace inforce::admission {
namespace {

using Cause = Refusal::Cause;

bool names_the_rule(const Refusal& refusal, const RuleVersion& rule_version) {
  if (refusal.cause == Cause::kWebhookDenied || refusal.cause == Cause::kWebhookUnreachable)
    return rule_version.rule.webhook(refusal.rule) != nullptr;
  return rule_version.policy && refusal.rule == rule_version.policy->id.name &&
         (refusal.binding.empty() || refusal.binding == rule_version.rule.id.name);
}

// A denial names the webhook, but not its configuration.
std::string doubt_about_webhook(const Webhook& own, const RuleVersion& rule_version, const Witness& witness) {
  if (!rules_cover(own.match, witness.write.resource, witness.write.operation))
    return "a namesake in another configuration";
  if (!rule_version.configurations) return "";
  for (const Rule& other : *rule_version.configurations) {
    const Webhook* twin = other.webhook(own.name);
    if (twin != nullptr && may_match(twin->match, witness.write) &&
        (twin->address != own.address || !may_match(own.match, witness.write)))
      return "its namesake in " + other.id.text();
  }
  return "";
}

std::string why_policy_may_pass(const RuleVersion& rule_version, const Witness& witness) {
  if (!is_among("Deny", rule_version.rule.spec()["validationActions"].texts()))
    return "; the binding's validationActions lack Deny";
  if (const std::string cause = what_excludes(rule_version.policy->match, witness.write); !cause.empty())
    return "; it is kept from the policy by " + cause;
  Match binding = rule_version.rule.match;
  if (binding.rules.empty()) binding.rules = rule_version.policy->match.rules;
  const std::string cause = what_excludes(binding, witness.write);
  return cause.empty() ? "" : "; it is kept from the binding by " + cause;
}

}  // namespace

std::string why_it_may_pass(const RuleVersion& rule_version, const Witness& witness) {
  if (rule_version.policy) return why_policy_may_pass(rule_version, witness);
  std::string exclusion = "; the configuration has no webhooks";
  bool is_asked = false;
  for (const Webhook& webhook : rule_version.rule.webhooks) {
    const std::string cause = what_excludes(webhook.match, witness.write);
    if (cause.empty() && webhook.fails_open)
      return fmt::format("; webhook \"{}\" has failurePolicy: Ignore, so its backend may be dead", webhook.name);
    is_asked = is_asked || cause.empty();
    exclusion = fmt::format("; it is kept from webhook \"{}\" by {}", webhook.name, cause);
  }
  return is_asked ? "" : exclusion;
}

std::string describe_allowed(const RuleVersion& rule_version, const Witness& witness) {
  return "the witness is allowed" + why_it_may_pass(rule_version, witness);
}

std::string why_it_does_not_count(const Refusal& refusal, const RuleVersion& rule_version, const Witness& witness) {
  const bool is_own = names_the_rule(refusal, rule_version);
  switch (refusal.cause) {
    case Cause::kWebhookDenied:
    case Cause::kPolicyDenied: {
      if (!is_own)
        return fmt::format("the witness is denied by another rule, {}: {}", refusal.describe_rule(), refusal.message);
      const std::string doubt =
          rule_version.policy ? ""
                              : doubt_about_webhook(*rule_version.rule.webhook(refusal.rule), rule_version, witness);
      return doubt.empty() ? ""
                           : fmt::format(
                                 "the witness is denied by {}, which may be another rule: {}; use a witness that only "
                                 "this one matches",
                                 refusal.describe_rule(), doubt);
    }
    case Cause::kWebhookUnreachable:
      return fmt::format("the witness only meets a dead backend, that of {}{}: {}", is_own ? "" : "another rule, ",
                         refusal.describe_rule(), refusal.message);
    case Cause::kPolicyBroken:
      return fmt::format("the witness only meets a broken {}{}: {}", refusal.describe_rule(),
                         is_own ? "" : ", another rule", refusal.message);
    case Cause::kAlreadyExists:
    case Cause::kOverQuota:
      if (rule_version.rule.id.kind != RuleKind::kMutating) return describe_allowed(rule_version, witness);
      return fmt::format(
          "the witness is allowed, but then refused, so the server doesn't show how it was changed: {}; use one that "
          "could be stored",
          refusal.message);
    case Cause::kInvalid:
      return "the witness is invalid: " + refusal.message;
    case Cause::kUnavailable:
      return refusal.message;
    default:
      return "the witness is refused before it reaches the rule: " + refusal.message;
  }
}

Status check_witness_is_usable(const Refusal& refusal, const Witness& witness) {
  if (refusal.cause == Cause::kInvalid) return fail("{}: the witness is invalid: {}", witness.where, refusal.message);
  if (refusal.cause == Cause::kNoRight)
    return fail("{}: a dry run of the witness takes the right to create it: {}", witness.where, refusal.message);
  return {};
}

}  // namespace inforce::admission
