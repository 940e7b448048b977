#include "areas/admission/barrier/probes/backend_probe.h"

#include <algorithm>

#include "areas/admission/barrier/probes/load_probe.h"
#include "areas/admission/dry_run/dry_run.h"
#include "base/text.h"

namespace inforce::admission {
namespace {

// A backend that is starting may drop a call or two.
constexpr int kMostTries = 5;

// Whether the call was sent to a path that the backend serves, which then failed on the object.
bool has_reached_a_handler(const std::string& failure) {
  // The last three are how the server words 404, 503 and 504.
  for (const char* sign : {"root certificates", "could not find the requested resource", "currently unable to handle",
                           "in the time allotted"}) {
    if (contains(failure, sign)) return false;
  }
  return !contains(failure, "Post \"") || failure.ends_with("EOF") || contains(failure, "stream error");
}

}  // namespace

bool BackendProbe::is_open(const Twin& twin, const Sightings& seen) {
  const Attempts& attempts = attempts_[&twin];
  return !seen.answering_webhooks.contains({twin.rule, twin.webhook}) && !attempts.is_given_up &&
         attempts.last_failed_turn != turn_;
}

ApiResult<std::optional<Request>> BackendProbe::next_request(const ProbeContext& context) {
  if (!sentinel_.plan) sentinel_.plan = plan_twins(context.client, context.release, witnesses_, fallback_);
  const Twins& plan = *sentinel_.plan;
  std::vector<const Twin*> open;
  for (const Twin& twin : plan.twins) {
    if (is_open(twin, context.seen)) open.push_back(&twin);
  }
  if (open.empty()) return std::nullopt;
  SentinelGroup& group = sentinel_.group;
  TRY(group.place(context.client, context.sentinels, [&]() -> SentinelGroup::Objects {
    return {
        {RuleKind::kMutating, twins_configuration(plan, context.release, group.name(), group.label(), group.marker())}};
  }));
  if (!group.is_placed()) {
    for (const Twin* twin : open)
      context.seen.untried[twin->rule] = "its backend can't be tried, as we may make no sentinel: " + group.refusal();
    return std::nullopt;
  }

  sent_.clear();
  if (fired_ != group.marker()) unclear_.clear();
  const std::size_t carrier = fired_ == group.marker() ? open[0]->carrier : 0;
  Value object = labelled(plan.carriers[carrier], group.label());
  for (const Twin* twin : open) {
    const bool is_bare = fired_ != group.marker() || !unclear_.empty();
    if (is_bare || twin->carrier != carrier || (singly_.contains(carrier) && !sent_.empty())) continue;
    sent_.push_back(twin);
    object.ensure("metadata").ensure("labels").set(twin->name, std::string());
  }
  return dry_run(plan.carriers[carrier].collection, object);
}

// Where a bare dry run gets through, it was a backend that ended the unclear one, if that happens twice: by a patch
// that failed, or that took our labels away.
Holds BackendProbe::take_bare_reply(const ProbeContext& context, const Reply& reply) {
  const auto unclear = std::exchange(unclear_, {});
  if (reply.body || !contains(reply.body.error().detail, sentinel_.group.marker())) {
    Hold hold{"the sentinel has not fired" + obstacle_in(reply.body)};
    for (const Twin* twin : unclear) hold.rules.push_back(twin->rule);
    return {hold};
  }
  fired_ = sentinel_.group.marker();
  if (unclear.size() > 1) singly_.insert(unclear[0]->carrier);
  if (unclear.size() != 1 || !std::exchange(attempts_[unclear[0]].was_unclear, true)) return {};
  if (internal_error_.empty()) {
    context.seen.answering_webhooks.emplace(unclear[0]->rule, unclear[0]->webhook);
  } else {
    give_up(context, *unclear[0], internal_error_);
  }
  return {};
}

void BackendProbe::give_up(const ProbeContext& context, const Twin& twin, const std::string& failure) {
  attempts_[&twin].is_given_up = true;
  context.seen.untried[twin.rule] = fmt::format(
      "the backend of webhook \"{}\" is reached, but fails on the {} that we tried; give a witness that it matches: {}",
      twin.webhook, sentinel_.plan->carriers[twin.carrier].write.resource.kind, failure);
}

void BackendProbe::take_failure(const ProbeContext& context, const Twin& twin, const Refusal& refusal) {
  if (!twin.must_be_understood && has_reached_a_handler(refusal.message) && ++attempts_[&twin].failures >= kMostTries) {
    give_up(context, twin, refusal.message);
    return;
  }
  attempts_[&twin].last_failed_turn = turn_;
  holds_.push_back({fmt::format("{}the backend of webhook \"{}\" does not answer: {}",
                                context.release.lead_for(twin.rule), twin.webhook, refusal.message),
                    {twin.rule}});
}

Result<Holds> BackendProbe::take(const ProbeContext& context, const Reply& reply) {
  Holds holds;
  const Refusal refusal = refusal_in(reply.body).value_or(Refusal{Refusal::Cause::kOther});
  const auto last = std::ranges::find(sent_, refusal.rule, &Twin::name);
  if (sent_.empty()) {
    holds = take_bare_reply(context, reply);
  } else if (last != sent_.end() || (!reply.body && contains(reply.body.error().detail, fired_))) {
    for (const Twin* twin : std::span(sent_.begin(), last == sent_.end() ? last : std::next(last))) {
      if (twin->name == refusal.rule && refusal.cause == Refusal::Cause::kWebhookUnreachable) {
        take_failure(context, *twin, refusal);
      } else {
        context.seen.answering_webhooks.emplace(twin->rule, twin->webhook);
      }
    }
  } else if (!reply.body && (reply.body.error().status > 500 || reply.body.error().status == 429)) {
    singly_.insert(sent_[0]->carrier);  // together they may take longer than a write may
    holds = {{refusal.message, {sent_[0]->rule}}};
  } else {
    unclear_ = sent_;
    internal_error_ = !reply.body && reply.body.error().status == 500 ? refusal.message : "";
  }
  const auto has_turn = [&](const Twin& twin) { return is_open(twin, context.seen); };
  if (holds.empty() && std::ranges::any_of(sentinel_.plan->twins, has_turn)) return holds;
  ++turn_;
  std::ranges::move(std::exchange(holds_, {}), std::back_inserter(holds));
  return holds;
}

}  // namespace inforce::admission
