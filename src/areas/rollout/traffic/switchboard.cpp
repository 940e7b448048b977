#include "areas/rollout/traffic/switchboard.h"

#include "areas/rollout/traffic/ladder.h"

namespace inforce::rollout {

std::optional<Share> Switchboard::share() const {
  std::optional<Share> most;
  for (const Route& route : traffic_.routes) {
    const std::optional<Share> own = route.share();
    if (own && (!most || most->is_nothing() || own->weight > most->weight)) most = own;
  }
  return most;
}

bool Switchboard::act(const Action& action) {
  result_.action = action;
  return false;
}

bool Switchboard::wait_for(std::string what) {
  result_.status.waits_for = std::move(what);
  return false;
}

bool Switchboard::pin(const std::string& hash) {
  const auto& stable = traffic_.stable;
  if (!stable) return true;
  if (!stable->is_claimed || !stable->is_intact || stable->pin != hash) return act(PinService{hash});
  return stable->is_current ||
         wait_for(fmt::format("the EndpointSlices of Service {} lag behind its selector", traffic_.claim.service));
}

Claim Switchboard::claim_for(const Route& route, const std::optional<Share>& wanted, bool attaches) const {
  Claim claim = route.claim.value_or(traffic_.claim);
  claim.route = route.name;
  if (!wanted || (!claim.share && !attaches)) {
    claim.share.reset();
  } else if (!claim.share) {
    claim.share = Share{};
  } else if (!claim.share->is_nothing() || (attaches && is_proved(traffic_))) {
    claim.share = wanted;
  }
  claim.was_used = claim.was_used || (claim.share && !claim.share->is_nothing());
  claim.has_witness = route.can_be_asked;
  // Written after the endpoints have changed, the witness also stands for those.
  if (traffic_.stable && traffic_.stable->is_current) claim.pin = traffic_.stable->pin;
  return claim;
}

bool Switchboard::route_to(const std::optional<Share>& wanted, bool attaches) {
  for (const Route& route : traffic_.routes) {
    const bool needs_no_proof = route.is_void || (!wanted && !(route.claim && route.claim->was_used));
    if (route.is_touched && needs_no_proof) return act(WriteRoute{&route});
    if (route.is_void || (!route.claim && !(wanted && attaches))) continue;
    if (Claim claim = claim_for(route, wanted, attaches); claim != route.claim || !route.is_intact)
      return act(WriteRoute{&route, std::move(claim)});
  }
  if (is_proved(traffic_)) return true;
  const Proof proof = climb(traffic_);
  return wait_for(proof.lacks.empty() ? grace_period() : proof.lacks);
}

bool Switchboard::drain() { return is_drained(traffic_) || wait_for(grace_period()); }

bool Switchboard::take_down() {
  for (const Route& route : traffic_.routes) {
    if (route.is_touched) return act(WriteRoute{&route});
  }
  // Its label is what shows that the endpoints have followed.
  if (traffic_.stable && traffic_.stable->is_claimed) return pin("") && act(PinService{});
  return !traffic_.canary || act(WriteCanaryService{});
}

Shift Switchboard::finish(bool is_in_force, bool allows_the_move) {
  TrafficStatus& status = result_.status;
  result_.allows_the_move = allows_the_move;
  status.is_in_force = is_in_force;
  status.is_touched = traffic_.is_touched();
  if (std::ranges::any_of(traffic_.routes, [](const Route& route) { return route.claim.has_value(); })) {
    const Proof proof = climb(traffic_);
    status.weight = share().value_or(Share{}).weight;
    const auto has_a_problem = [](const Route& route) { return route.share() && !route.problem.empty(); };
    status.proof = std::ranges::any_of(traffic_.routes, has_a_problem) ? Rung::kDeclared : proof.rung;
    status.remark = proof.remark;
  }
  return std::move(result_);
}

std::string Switchboard::grace_period() const {
  return fmt::format("the grace period of {} s has not yet passed", traffic_.grace.count());
}

}  // namespace inforce::rollout
