#include "areas/admission/barrier/witness/witness_verdict.h"

#include <algorithm>

#include "areas/admission/rules/built_in.h"
#include "base/text.h"

namespace inforce::admission {
namespace {

using Cause = Refusal::Cause;

// In the order in which the server asks them.
enum class Phase { kMutation, kLimitRange, kPodSecurity, kPolicies, kWebhooks, kQuota, kStorage };

Phase phase_of(RuleKind kind) {
  if (mutates(kind)) return Phase::kMutation;
  if (kind == RuleKind::kLimitRange) return Phase::kLimitRange;
  if (kind == RuleKind::kNamespace) return Phase::kPodSecurity;
  if (kind == RuleKind::kQuota) return Phase::kQuota;
  return has_webhooks(kind) ? Phase::kWebhooks : Phase::kPolicies;
}

// The configurations that have a webhook of the refusal's name, which may be asked about the witness.
std::vector<const Rule*> holders_of(const Refusal& refusal, const RuleVersion& rule_version, const Witness& witness) {
  std::vector<const Rule*> holders;
  if (!rule_version.neighbours) return holders;
  for (const Rule& rule : *rule_version.neighbours) {
    const Webhook* webhook = rule.webhook(refusal.rule);
    if (webhook != nullptr && may_match(webhook->match, witness.write)) holders.push_back(&rule);
  }
  return holders;
}

// None if the refusal says nothing of the object, or we can't tell whose it is.
std::optional<Phase> phase_of(const Refusal& refusal, const RuleVersion& rule_version, const Witness& witness) {
  if (refusal.cause == Cause::kAlreadyExists) return Phase::kStorage;
  if (refusal.is_by_a_quota()) return Phase::kQuota;
  if (refusal.cause == Cause::kLimitRangeDenied) return Phase::kLimitRange;
  if (refusal.cause == Cause::kPodSecurityDenied) return Phase::kPodSecurity;
  if (refusal.cause == Cause::kPolicyDenied) return Phase::kPolicies;
  const auto holders = holders_of(refusal, rule_version, witness);
  if (refusal.cause != Cause::kWebhookDenied || holders.empty()) return std::nullopt;
  return phase_of(holders[0]->id.kind);
}

// A denial names the webhook, but not its configuration.
std::string doubt_about_webhook(const Refusal& refusal, const RuleVersion& rule_version, const Witness& witness) {
  const Webhook& own = *rule_version.rule.webhook(refusal.rule);
  if (!rules_cover(own.match, witness.write.resource, witness.write.operation))
    return "a namesake in another configuration";
  for (const Rule* other : holders_of(refusal, rule_version, witness)) {
    if (other->id != rule_version.rule.id &&
        (other->webhook(own.name)->address != own.address || !may_match(own.match, witness.write)))
      return "its namesake in " + other->id.text();
  }
  return "";
}

std::string why_policy_may_pass(const RuleVersion& rule_version, const Witness& witness) {
  if (only_warns(rule_version.rule)) return "; the binding's validationActions lack Deny";
  if (const std::string cause = what_excludes(rule_version.policy->match, witness.write); !cause.empty())
    return "; it is kept from the policy by " + cause;
  const std::string cause = what_excludes(match_of_binding(rule_version.rule, *rule_version.policy), witness.write);
  return cause.empty() ? "" : "; it is kept from the binding by " + cause;
}

std::string why_built_in_may_pass(const RuleName& rule, const Witness& witness) {
  const bool is_pod_security = rule.kind == RuleKind::kNamespace;
  const std::string& namespace_name = is_pod_security ? rule.name : rule.namespace_name;
  if (witness.namespace_name != namespace_name) return "; it is not in namespace " + namespace_name;
  const std::string& resource = witness.write.resource.name;
  if (rule.kind == RuleKind::kQuota || resource == "pods" || (!is_pod_security && resource == "persistentvolumeclaims"))
    return "";
  return fmt::format("; {} judges no {}", is_pod_security ? "Pod Security" : "a limit range", resource);
}

}  // namespace

bool names_the_rule(const Refusal& refusal, const RuleVersion& rule_version) {
  if (refusal.cause == Cause::kWebhookDenied || refusal.cause == Cause::kWebhookUnreachable)
    return rule_version.rule.webhook(refusal.rule) != nullptr;
  const bool is_by_a_policy =
      refusal.cause == Cause::kPolicyBroken || (refusal.cause == Cause::kPolicyDenied && !mutates(rule_version.kind()));
  return is_by_a_policy && rule_version.policy && refusal.rule == rule_version.policy->id.name &&
         (refusal.binding.empty() || refusal.binding == rule_version.rule.id.name);
}

bool is_by_namesakes_within(const Refusal& refusal, const Release& release, const Witness& witness) {
  const auto holders = holders_of(refusal, release.rules[0], witness);
  return refusal.cause == Cause::kWebhookDenied && !holders.empty() &&
         std::ranges::all_of(holders, [&](const Rule* holder) { return release.holds(holder->id); });
}

bool may_meet(const RuleVersion& rule_version, const Witness& witness) {
  if (!has_webhooks(rule_version.kind())) return why_it_may_pass(rule_version, witness).empty();
  return std::ranges::any_of(rule_version.rule.webhooks,
                             [&](const Webhook& own) { return may_match(own.match, witness.write); });
}

bool may_be_hidden_by(const Refusal& refusal, const RuleVersion& rule_version, const Witness& witness) {
  const Phase own = phase_of(rule_version.kind());
  return (own == Phase::kPolicies || own == Phase::kWebhooks) && phase_of(refusal, rule_version, witness) == own &&
         may_meet(rule_version, witness);
}

bool may_yet_count(const std::optional<Refusal>& refusal, const RuleVersion& rule_version, const Witness& witness) {
  if (!may_meet(rule_version, witness)) return false;
  const auto reached = refusal ? phase_of(*refusal, rule_version, witness) : Phase::kStorage;
  const Phase own = phase_of(rule_version.kind());
  if (!reached || *reached == own) return true;
  if (*reached < own) return false;
  // A refusal hides what was changed. But a backend that fails open may come up, and mend the witness.
  if (own == Phase::kMutation && refusal) return std::ranges::any_of(rule_version.rule.webhooks, &Webhook::fails_open);
  // It has let the witness by, and the same version of a policy always will.
  return own != Phase::kPolicies || !rule_version.is_declared;
}

std::string why_it_may_pass(const RuleVersion& rule_version, const Witness& witness) {
  if (rule_version.policy) return why_policy_may_pass(rule_version, witness);
  if (is_built_in(rule_version.kind())) return why_built_in_may_pass(rule_version.rule.id, witness);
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
  if (is_built_in(rule_version.kind()) && is_made_by(refusal, witness.namespace_name, rule_version.rule)) return "";
  const bool is_own = names_the_rule(refusal, rule_version);
  std::string by_another = fmt::format("the witness is denied by another rule{}, {}: {}",
                                       is_built_in(rule_version.kind()) ? " or an older version" : "",
                                       refusal.describe_rule(), refusal.message);
  switch (refusal.cause) {
    case Cause::kPodSecurityDenied:
    case Cause::kLimitRangeDenied:
      return by_another;
    case Cause::kWebhookDenied:
    case Cause::kPolicyDenied: {
      if (!is_own) return by_another;
      const std::string doubt = rule_version.policy ? "" : doubt_about_webhook(refusal, rule_version, witness);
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
    case Cause::kQuotaDenied:
      if (rule_version.kind() == RuleKind::kQuota && refusal.is_by_a_quota()) return by_another;
      if (!mutates(rule_version.kind())) return describe_allowed(rule_version, witness);
      return fmt::format(
          "the witness is allowed, but then refused, so the server doesn't show how it was changed: {}; use one that "
          "could be stored",
          refusal.describe());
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
