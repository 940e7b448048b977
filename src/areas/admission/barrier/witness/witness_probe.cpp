#include "areas/admission/barrier/witness/witness_probe.h"

#include <algorithm>

#include "areas/admission/barrier/witness/witness_verdict.h"
#include "areas/admission/dry_run/dry_run.h"
#include "base/text.h"
#include "kube/client/objects.h"

namespace inforce::admission {
namespace {

// Each reads the server's metrics three times.
constexpr int kMostCounts = 3;
// A policy that has just been deleted denies for a second more.
constexpr Duration kBenefitOfTheDoubt{1500};

Status check_refusal(const Refusal& refusal, const Release& release, const Witness& witness) {
  // A mutating rule may be what makes the witness valid.
  const bool may_mend = std::ranges::any_of(release.rules, [](const RuleVersion& one) {
    return mutates(one.kind()) && std::ranges::any_of(one.rule.webhooks, &Webhook::fails_open);
  });
  // We had the right a moment ago, so a server that denies it now is still starting.
  if (may_mend || refusal.cause == Refusal::Cause::kNoRight) return {};
  return check_witness_is_usable(refusal, witness);
}

bool is_change_of(const std::string& field, const Mutation& change) {
  const std::string text = change.text();
  return text == field || (text.starts_with(field) && contains(".[= ", text.substr(field.size(), 1)));
}

}  // namespace

ApiResult<std::optional<Request>> WitnessProbe::next_request(const ProbeContext& context) {
  if (count_) {
    if (auto request = TRY(count_->next_request(context))) return request;
    has_counted_ = count_->has_found_any();
    count_.reset();
  }
  if (has_counted_) return std::nullopt;
  return dry_run(witness_.collection, witness_.object);
}

Result<Holds> WitnessProbe::take(const ProbeContext& context, const Reply& reply) {
  if (count_) return count_->take(context, reply);
  const auto refusal = refusal_in(reply.body);
  if (refusal) TRY(check_refusal(*refusal, context.release, witness_));
  const auto object = to_object(reply.body);
  if (!refusal && !object) return Holds{{object.error().message}};
  const std::string cause = refusal ? take_refusal(context, *refusal) : take_object(context, *object);
  has_counted_ = cause.empty();
  return has_counted_ ? Holds() : hold(context.release, refusal, cause);
}

std::string WitnessProbe::take_refusal(const ProbeContext& context, const Refusal& refusal) {
  const Release& release = context.release;
  bool counts = is_by_namesakes_within(refusal, release, witness_);
  std::vector<std::size_t> hidden;
  for (std::size_t rule = 0; rule < release.rules.size(); ++rule) {
    if (may_be_hidden_by(refusal, release.rules[rule], witness_)) hidden.push_back(rule);
    if (!why_it_does_not_count(refusal, release.rules[rule], witness_).empty()) continue;
    counts = true;
    context.seen.witnessed.insert(rule);
    if (refusal.cause == Refusal::Cause::kWebhookDenied) context.seen.answering_webhooks.emplace(rule, refusal.rule);
    if (refusal.is_by_an_error()) {
      context.seen.warnings.insert(
          release.lead_for(rule) +
          "the policy denies the witness only by failing on it, and may fail on good objects too: " + refusal.message);
    }
  }
  if (counts) {
    context.seen.denied_witnesses.insert(state_.number);
    return "";
  }
  if (!hidden.empty() && counts_made_++ < kMostCounts) count_.emplace(std::vector{&witness_}, std::move(hidden));
  return why_it_does_not_count(refusal, release.rules[likeliest_rule(release, refusal)], witness_);
}

std::string WitnessProbe::take_object(const ProbeContext& context, const Value& object) {
  const Release& release = context.release;
  const std::vector<Mutation> changes = changes_in(object, witness_.object);
  const std::size_t likeliest = likeliest_rule(release, std::nullopt);
  std::string cause = describe_allowed(release.rules[likeliest], witness_);
  bool counts = false;
  for (std::size_t rule = 0; rule < release.rules.size(); ++rule) {
    const RuleVersion& version = release.rules[rule];
    if (!mutates(version.kind()) || (rule != likeliest && !may_meet(version, witness_))) continue;
    const std::string why_not = why_no_change_counts(context, rule, changes);
    if (why_not.empty()) context.seen.witnessed.insert(rule);
    if (rule == likeliest) cause = why_not;
    counts = counts || why_not.empty();
  }
  // Which of several policies has made a change can't be told, and needn't be if they are all ours.
  const auto& neighbours = release.rules[0].neighbours;
  if (!counts && neighbours && state_.named_change.empty() && !changes.empty() && !changes[0].may_be_built_in) {
    const auto mutators = mutators_of(witness_, *neighbours);
    counts =
        mutators.size() > 1 && std::ranges::all_of(mutators, [&](const RuleName& one) { return release.holds(one); });
  }
  return counts ? "" : cause;
}

std::string WitnessProbe::why_no_change_counts(const ProbeContext& context, std::size_t rule,
                                               const std::vector<Mutation>& changes) {
  const RuleVersion& version = context.release.rules[rule];
  const std::string& field = state_.named_change;
  if (field.empty())
    return state_.own_changes[rule].why_not_among(changes, context.client,
                                                  has_sentinels_ ? &context.sentinels : nullptr, version, witness_);
  if (std::ranges::any_of(changes, [&](const Mutation& change) { return is_change_of(field, change); })) return "";
  return fmt::format("the witness is allowed, and its {} is not changed{}", field, why_it_may_pass(version, witness_));
}

// The one that the witness was most likely meant for.
std::size_t WitnessProbe::likeliest_rule(const Release& release, const std::optional<Refusal>& refusal) const {
  const auto rank = [&](const RuleVersion& version) {
    return std::tuple(refusal && names_the_rule(*refusal, version), may_meet(version, witness_),
                      !refusal && mutates(version.kind()));
  };
  return static_cast<std::size_t>(std::ranges::max_element(release.rules, {}, rank) - release.rules.begin());
}

Holds WitnessProbe::hold(const Release& release, const std::optional<Refusal>& refusal, const std::string& cause) {
  const auto has_hope = [&](const RuleVersion& version) { return may_yet_count(refusal, version, witness_); };
  const auto now = EventLoop::Clock::now();
  hopeless_since_ =
      std::ranges::any_of(release.rules, has_hope) ? std::nullopt : std::optional(hopeless_since_.value_or(now));
  const std::size_t rule = likeliest_rule(release, refusal);
  const bool meets_none = release.rules.size() > 1 && !may_meet(release.rules[rule], witness_);
  return {{state_.lead + (meets_none ? "no rule is asked about it; for one, " + release.lead_for(rule) : "") + cause,
           {rule},
           hopeless_since_ && now >= *hopeless_since_ + kBenefitOfTheDoubt}};
}

}  // namespace inforce::admission
