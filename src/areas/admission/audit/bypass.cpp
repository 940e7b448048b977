#include "areas/admission/audit/bypass.h"

#include <fmt/format.h>

#include <algorithm>

#include "areas/admission/checks.h"

namespace inforce::admission {
namespace {

using Cause = Refusal::Cause;

// A write that was under way as the rule came is this much older at most, and did get past it.
constexpr std::chrono::minutes kGrace{1};
constexpr std::size_t kMostNamed = 5;

std::string why_untold(const Refusal& refusal) {
  if (refusal.cause == Cause::kWebhookUnreachable || refusal.cause == Cause::kPolicyBroken) return refusal.describe();
  return "its dry run was refused before the rules had judged it: " + refusal.message;
}

std::string compare_ages(const std::optional<Time>& created, const std::optional<Time>& changed) {
  if (!created || !changed) return "its age against the rule's can't be told";
  const std::string how = *created == *changed  ? "as old as"
                          : *created > *changed ? format_age(*created - *changed) + " newer than"
                                                : format_age(*changed - *created) + " older than";
  return fmt::format("it is {} the rule (created {}; rule last changed {})", how, format_time(*created),
                     format_time(*changed));
}

Finding passing(std::string_view check, const Replayed& replayed, const std::string& user, std::string reason) {
  return {.check = check,
          .conclusion = Conclusion::in_force(Basis::kMeasured, "a dry-run create as " + user),
          .object = replayed.object,
          .reason = std::move(reason)};
}

void fault_by_age(Finding& finding, const Replayed& replayed, const Denier& denier) {
  const Evidence evidence = finding.conclusion.evidence();
  const bool is_older = replayed.created && denier.changed && *replayed.created < *denier.changed - kGrace;
  finding.conclusion = is_older ? Conclusion::warning(evidence) : Conclusion::drift(evidence);
  if (replayed.created) finding.details.emplace_back("objectCreated", format_time(*replayed.created));
  if (denier.changed) finding.details.emplace_back("ruleChanged", format_time(*denier.changed));
}

std::string name_of_denier(const Refusal& refusal, const Denier& denier) {
  if (denier.rule && refusal.cause == Cause::kLimitRangeDenied) return denier.rule->reference();
  const bool needs_its_holder = refusal.cause == Cause::kWebhookDenied || refusal.cause == Cause::kPodSecurityDenied;
  return refusal.describe_rule() + (needs_its_holder && denier.rule ? " of " + denier.rule->reference() : "");
}

void add_denial(Finding& finding, const Refusal& refusal, const Denier& denier, const std::string& user) {
  if (!refusal.message.empty()) finding.reason += "; the rule says: " + refusal.message;
  if (denier.rule) finding.details.emplace_back("rule", denier.rule->reference());
  if (refusal.cause == Cause::kWebhookDenied) finding.details.emplace_back("webhook", refusal.rule);
  if (refusal.cause == Cause::kPolicyDenied) finding.details.emplace_back("policy", refusal.rule);
  finding.details.emplace_back("user", user);
}

std::string some_of(std::vector<std::string> names) {
  const std::size_t more = names.size() - std::min(names.size(), kMostNamed);
  names.resize(names.size() - more);
  return fmt::format("{}{}", fmt::join(names, ", "), more > 0 ? fmt::format(" and {} more", more) : "");
}

}  // namespace

Finding judge_replayed(const Replayed& replayed, const Denier& denier, const std::string& user) {
  Finding finding = passing(kBypassed, replayed, user, "no rule denies it");
  if (!replayed.refusal) return finding;
  const Refusal& refusal = *replayed.refusal;
  if (refusal.is_denial()) {
    finding.reason = fmt::format("{} would deny it today; {}", name_of_denier(refusal, denier),
                                 compare_ages(replayed.created, denier.changed));
    add_denial(finding, refusal, denier, user);
    fault_by_age(finding, replayed, denier);
  } else if (!refusal.passed_the_rules()) {
    finding.conclusion = Conclusion::unknown(finding.conclusion.evidence());
    finding.reason = why_untold(refusal);
  }
  return finding;
}

std::optional<Finding> judge_next_pod(const Replayed& replayed, const Denier& denier, const std::string& user) {
  Finding finding = passing(kBypassed, replayed, user, "no rule denies its next pod");
  if (!replayed.refusal) return finding;
  const Refusal& refusal = *replayed.refusal;
  if (!refusal.is_denial() && refusal.cause != Cause::kPolicyBroken)
    return refusal.passed_the_rules() ? std::optional(finding) : std::nullopt;
  finding.conclusion = Conclusion::drift(finding.conclusion.evidence());
  finding.reason = name_of_denier(refusal, denier) + " would deny its next pod, so one that ends is not replaced";
  add_denial(finding, refusal, denier, user);
  return finding;
}

Finding judge_mutations(const Replayed& replayed, const std::vector<Denier>& mutators, const std::string& user) {
  Finding finding = passing(kUnmutated, replayed, user, "no mutating rule would change it");
  if (replayed.missed->empty()) return finding;
  std::vector<std::string> fields;
  std::ranges::transform(*replayed.missed, std::back_inserter(fields), &Missed::field);
  std::vector<std::string> rules;
  Denier latest;  // which raises the least alarm
  for (const Denier& mutator : mutators) {
    rules.push_back(mutator.rule->reference());
    if (mutator.changed > latest.changed) latest = mutator;
  }
  finding.reason = fmt::format("it has missed a mutation: today {}{} would change {}; {}",
                               rules.size() > 1 ? "one of " : "", rules.empty() ? "a rule" : some_of(rules),
                               some_of(fields), compare_ages(replayed.created, latest.changed));
  if (rules.size() == 1) finding.details.emplace_back("rule", rules[0]);
  finding.details.emplace_back("user", user);
  fault_by_age(finding, replayed, latest);
  return finding;
}

}  // namespace inforce::admission
