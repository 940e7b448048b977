#include "areas/admission/audit/bypass.h"

#include "areas/admission/checks.h"

namespace inforce::admission {
namespace {

using Cause = Refusal::Cause;

// A write that was under way as the rule came is this much older at most, and did get past it.
constexpr std::chrono::minutes kGrace{1};

std::string why_untold(const Refusal& refusal) {
  if (refusal.cause == Cause::kWebhookUnreachable)
    return fmt::format("{} can't be called: {}", refusal.describe_rule(), refusal.message);
  if (refusal.cause == Cause::kPolicyBroken)
    return fmt::format("{} is broken: {}", refusal.describe_rule(), refusal.message);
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

}  // namespace

Finding judge_replayed(Replayed replayed, const Denier& denier, const std::string& user) {
  const Evidence evidence{Basis::kMeasured, "a dry-run create as " + user};
  Finding finding{.check = kBypassed,
                  .conclusion = Conclusion::in_force(evidence),
                  .object = std::move(replayed.object),
                  .reason = "no rule denies it"};
  if (!replayed.refusal || replayed.refusal->passed_the_rules()) return finding;
  const Refusal& refusal = *replayed.refusal;
  if (!is_denial(refusal)) {
    finding.conclusion = Conclusion::unknown(evidence);
    finding.reason = why_untold(refusal);
    return finding;
  }

  const bool is_older = replayed.created && denier.changed && *replayed.created < *denier.changed - kGrace;
  finding.conclusion = is_older ? Conclusion::warning(evidence) : Conclusion::drift(evidence);
  const bool by_webhook = refusal.cause == Cause::kWebhookDenied;
  finding.reason = fmt::format("{}{} would deny it today; {}", refusal.describe_rule(),
                               by_webhook && denier.rule ? " of " + denier.rule->text() : "",
                               compare_ages(replayed.created, denier.changed));
  if (!refusal.message.empty()) finding.reason += "; the rule says: " + refusal.message;
  auto& details = finding.details;
  if (denier.rule) details.emplace_back("rule", denier.rule->text());
  details.emplace_back(by_webhook ? "webhook" : "policy", refusal.rule);
  if (replayed.created) details.emplace_back("objectCreated", format_time(*replayed.created));
  if (denier.changed) details.emplace_back("ruleChanged", format_time(*denier.changed));
  details.emplace_back("user", user);
  return finding;
}

}  // namespace inforce::admission
