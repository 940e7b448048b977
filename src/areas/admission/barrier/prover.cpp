#include "areas/admission/barrier/prover.h"

#include <algorithm>

#include "areas/admission/barrier/probes/witness_verdict.h"
#include "areas/admission/barrier/servers/executing.h"
#include "areas/admission/dry_run/dry_run.h"
#include "base/text.h"
#include "kube/client/objects.h"

namespace inforce::admission {
namespace {

using Clock = EventLoop::Clock;
using Step = Proof::Step;

constexpr Duration kAttributionPause = std::chrono::seconds(5);

}  // namespace

ApiResult<void> Prover::send_next(Client& main_client, Server& server) {
  const Step step = server.proof.step();
  if (step == Step::kLoad && !probe_ && why_no_sentinel_.empty()) {
    auto probe = LoadProbe::create(main_client, sentinels_, rule_version_, witness_);
    if (!probe && is_refused(probe.error())) {
      why_no_sentinel_ = probe.error().message;
    } else {
      probe_ = TRY(std::move(probe));
    }
  }
  if (step == Step::kLoad) {
    // With no sentinel, the next best is the cache that the server's informer is fed from.
    server.connection->send(probe_ ? dry_run(witness_.collection, probe_->object())
                                   : sentinels_.api().request_for(next_in_cache(server.proof).id, {.may_lag = true}));
  } else if (step == Step::kWitness) {
    server.connection->send(dry_run(witness_.collection, witness_.object));
  } else {
    server.connection->send(
        {.target = fmt::format("{}?includeRequestDetails=1", kRequestsPage), .accept = "text/plain"});
  }
  return {};
}

Status Prover::take(Client& main_client, Server& server, const PinnedConnection::Reply& reply) {
  Proof& proof = server.proof;
  if (proof.step() == Step::kLoad) return take_load_reply(main_client, proof, reply);
  if (proof.step() == Step::kWitness) return take_witness_reply(main_client, proof, reply.body);
  if (!why_no_sentinel_.empty()) {
    proof.wait_blindly("we may make no sentinel: " + why_no_sentinel_, Clock::now());
  } else if (server.address->balances_each_request) {
    proof.wait_blindly("its requests go to different servers", Clock::now());
  } else {
    proof.saw_requests(reply.body, Clock::now());
  }
  return {};
}

const Rule& Prover::next_in_cache(const Proof& proof) const {
  return rule_version_.policy && !proof.has_cached_policy ? *rule_version_.policy : rule_version_.rule;
}

bool Prover::shows_it_loaded(Client& main_client, Proof& proof, const PinnedConnection::Reply& reply) {
  if (!probe_) {
    const Rule& asked = next_in_cache(proof);
    if (why_no_sentinel_.empty() || version_of(to_object(reply.body).value_or(Value{})) != version_of(asked.object))
      return false;
    proof.has_cached_policy = true;
    return &asked == &rule_version_.rule;
  }
  if (!rule_version_.policy) return probe_->fired_in(reply.body);
  const auto round = probe_->round_in(reply.warnings, rule_version_);
  if (!round) return false;
  if (proof.first_round && proof.first_round != round) return true;
  proof.first_round = round;
  std::ignore = probe_->go_past_round(main_client, sentinels_.api(), *round);  // else after the next probe
  return false;
}

Status Prover::take_load_reply(Client& main_client, Proof& proof, const PinnedConnection::Reply& reply) {
  if (shows_it_loaded(main_client, proof, reply)) {
    proof.loaded();
    return {};
  }
  std::string cause = probe_ ? "the sentinel has not fired" : "the server's cache lacks this version";
  if (rule_version_.policy && takes_parameters(*rule_version_.policy, rule_version_.rule) &&
      rule_version_.parameters.empty())
    cause = "the binding's parameters do not exist";
  if (probe_ && !reply.body) {
    const Refusal refusal = read_refusal(reply.body.error());
    TRY(check_refusal(refusal, proof));
    const std::string obstacle =
        refusal.passed_the_rules() ? "" : why_it_does_not_count(refusal, rule_version_, witness_);
    if (!obstacle.empty()) cause += ", and " + obstacle + why_it_may_pass(rule_version_, witness_);
  }
  proof.hold(std::move(cause), Clock::now());
  return {};
}

Status Prover::check_refusal(const Refusal& refusal, const Proof& proof) const {
  // A mutating rule may be what makes the witness valid.
  const bool may_mend =
      rule_version_.rule.id.kind == RuleKind::kMutating &&
      (proof.step() == Step::kLoad || std::ranges::any_of(rule_version_.rule.webhooks, &Webhook::fails_open));
  // We had the right a moment ago, so a server that denies it now is still starting.
  if (may_mend || refusal.cause == Refusal::Cause::kNoRight) return {};
  return check_witness_is_usable(refusal, witness_);
}

Status Prover::take_witness_reply(Client& main_client, Proof& proof, const ApiResult<std::string>& reply) {
  std::string cause;
  if (!reply) {
    const Refusal refusal = read_refusal(reply.error());
    TRY(check_refusal(refusal, proof));
    cause = why_it_does_not_count(refusal, rule_version_, witness_);
    if (cause.empty() && refusal.is_by_an_error()) policy_error_ = refusal.message;
  } else if (rule_version_.rule.id.kind == RuleKind::kMutating) {
    const auto object = parse_object(*reply);
    cause = object ? why_change_does_not_count(main_client, *object) : object.error().message;
  } else {
    cause = describe_allowed(rule_version_, witness_);
  }
  cause.empty() ? proof.witnessed(Clock::now()) : proof.hold(std::move(cause), Clock::now());
  return {};
}

std::string Prover::why_change_does_not_count(Client& main_client, const Value& reply) {
  const std::vector<Mutation> changes = changes_in(reply, witness_.object);
  if (!own_change_.empty()) {
    const auto is_named = [&](const Mutation& change) {
      const std::string text = change.text();
      return text == own_change_ ||
             (text.starts_with(own_change_) && contains(".[= ", text.substr(own_change_.size(), 1)));
    };
    if (std::ranges::any_of(changes, is_named)) return "";
    return fmt::format("the witness is allowed, and its {} is not changed{}", own_change_,
                       why_it_may_pass(rule_version_, witness_));
  }

  // Those that may be built in hold random names, and would look new each time.
  std::vector<std::string> texts;
  for (const Mutation& change : changes) {
    if (change.text() == attribution_.own_change) return "";
    if (!change.may_be_built_in) texts.push_back(change.text());
  }
  if (texts != attributed_changes_ || Clock::now() >= next_attribution_ || attribution_.otherwise.empty()) {
    Attribution fresh =
        attribute(main_client, why_no_sentinel_.empty() ? &sentinels_ : nullptr, rule_version_, witness_, changes);
    // One that the deadline has cut short knows less than the last.
    const bool is_cut_short = main_client.loop().is_interrupted() && texts == attributed_changes_;
    if (!is_cut_short || attribution_.otherwise.empty()) attribution_ = std::move(fresh);
    attributed_changes_ = std::move(texts);
    next_attribution_ = Clock::now() + kAttributionPause;
  }
  return attribution_.otherwise;
}

void Prover::remove_sentinels(Client& main_client) {
  if (!probe_) return;
  for (const RuleName& name : probe_->names()) sentinels_.remove(main_client, name);
  probe_.reset();
}

void Prover::refresh(Client& main_client, RuleVersion rule_version) {
  rule_version_ = std::move(rule_version);
  const auto is_gone = [&](const RuleName& name) {
    const auto reply = main_client.fetch(sentinels_.api().request_for(name));
    return !reply && reply.error().is_not_found();
  };
  if (probe_ && std::ranges::any_of(probe_->names(), is_gone)) remove_sentinels(main_client);
}

}  // namespace inforce::admission
