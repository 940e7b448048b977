#include "areas/admission/barrier/prover.h"

#include <algorithm>

#include "areas/admission/barrier/probes/pod_security_probe.h"
#include "areas/admission/barrier/witness/witness_verdict.h"

namespace inforce::admission {
namespace {

using Clock = EventLoop::Clock;
using Step = Proof::Step;

}  // namespace

Prover::Prover(Release release, const Trials& trials, Sentinels& sentinels)
    : release_(std::move(release)), trials_(trials), sentinels_(sentinels) {
  for (Informer& informer : informers_of(release_)) load_sentinels_.push_back({std::move(informer)});
  for (const Witness& witness : trials.witnesses)
    witnesses_.push_back(
        {witness, witnesses_.size(), trials.witnesses.size() > 1 ? witness.where + ": " : "", trials.own_change});
}

Agenda Prover::agenda_for(const Proof& proof) {
  Agenda agenda;
  if (proof.step() == Step::kLoad) {
    for (LoadSentinel& sentinel : load_sentinels_) agenda.add(std::make_unique<LoadProbe>(sentinel, trials_.carriers));
  } else if (proof.step() == Step::kWitness) {
    for (WitnessState& witness : witnesses_)
      agenda.add(std::make_unique<WitnessProbe>(witness, why_no_sentinel().empty()));
  } else {
    add_denial_count(proof.seen, agenda);
    agenda.add(std::make_unique<BackendProbe>(backend_sentinel_, trials_.witnesses, trials_.carriers[0]));
    for (std::size_t rule = 0; rule < release_.rules.size(); ++rule) {
      if (release_.rules[rule].kind() == RuleKind::kNamespace) agenda.add(std::make_unique<PodSecurityProbe>(rule));
    }
  }
  return agenda;
}

// A witness that one rule has denied may be denied by others too.
void Prover::add_denial_count(const Sightings& seen, Agenda& agenda) const {
  std::vector<const Witness*> denied;
  denied.reserve(seen.denied_witnesses.size());
  for (const std::size_t number : seen.denied_witnesses) denied.push_back(&trials_.witnesses[number]);
  std::vector<std::size_t> rules;
  for (std::size_t rule = 0; rule < release_.rules.size(); ++rule) {
    const RuleVersion& version = release_.rules[rule];
    const bool is_counted = version.kind() == RuleKind::kValidating || version.kind() == RuleKind::kBinding;
    if (is_counted && !seen.witnessed.contains(rule) &&
        std::ranges::any_of(denied, [&](const Witness* witness) { return may_meet(version, *witness); }))
      rules.push_back(rule);
  }
  if (!rules.empty()) agenda.add(std::make_unique<DenialCount>(std::move(denied), std::move(rules)));
}

ApiResult<void> Prover::send_next(Client& main_client, Server& server) {
  Proof& proof = server.proof;
  while (proof.step() < Step::kOutlast) {
    if (!proof.agenda) proof.agenda = agenda_for(proof);
    Agenda& agenda = *proof.agenda;
    if (agenda.is_done()) {
      proof.go_on(Clock::now());
      continue;
    }
    if (agenda.current() == nullptr) {
      agenda.start_again();
      proof.pause(Clock::now());
      return {};
    }
    auto request = agenda.current()->next_request({main_client, sentinels_, release_, proof.seen});
    if (!request) {
      if (!main_client.loop().is_interrupted())
        agenda.hold_current({{"no sentinel could be made: " + request.error().message}});
      return tl::unexpected(request.error());
    }
    if (*request) {
      server.connection->send(std::move(**request));
      return {};
    }
    agenda.drop_current();
  }
  server.connection->send({.target = fmt::format("{}?includeRequestDetails=1", kRequestsPage), .accept = "text/plain"});
  return {};
}

Status Prover::take(Client& main_client, Server& server, const PinnedConnection::Reply& reply) {
  Proof& proof = server.proof;
  if (proof.agenda) {
    Holds holds = TRY(proof.agenda->current()->take({main_client, sentinels_, release_, proof.seen}, reply));
    if (!holds.empty()) proof.agenda->hold_current(std::move(holds));
  } else if (const std::string cause = why_no_sentinel(); !cause.empty()) {
    proof.wait_blindly(cause, Clock::now());
  } else if (server.address->balances_each_request) {
    proof.wait_blindly("its requests go to different servers", Clock::now());
  } else {
    proof.saw_requests(reply.body, Clock::now());
  }
  return {};
}

std::string Prover::why_no_sentinel(std::optional<std::size_t> rule) const {
  for (const LoadSentinel& sentinel : load_sentinels_) {
    const auto& rules = sentinel.informer.rules;
    const bool is_needed = !sentinel.informer.is_optional && (!rule || std::ranges::find(rules, *rule) != rules.end());
    if (is_needed && !sentinel.group.refusal().empty()) return "we may make no sentinel: " + sentinel.group.refusal();
  }
  for (std::size_t index = 0; index < release_.rules.size(); ++index) {
    const RuleVersion& version = release_.rules[index];
    if (version.parameters.are_unread && rule.value_or(index) == index)
      return fmt::format("we may not get and list a binding's parameters, of kind {}",
                         version.policy->spec()["paramKind"]["kind"].text);
  }
  return "";
}

void Prover::remove_sentinels(Client& main_client, Step slowest) {
  for (LoadSentinel& sentinel : load_sentinels_) {
    if (slowest > Step::kLoad) sentinel.group.remove(main_client, sentinels_);
  }
  if (slowest > Step::kAnswer) backend_sentinel_.group.remove(main_client, sentinels_);
}

void Prover::refresh(Client& main_client, Release release) {
  release_ = std::move(release);
  for (LoadSentinel& sentinel : load_sentinels_) sentinel.group.remove_if_incomplete(main_client, sentinels_);
  backend_sentinel_.group.remove_if_incomplete(main_client, sentinels_);
}

}  // namespace inforce::admission
