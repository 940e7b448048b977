// The writes to a release's routes and Services, whatever its pods do. No I/O.
#pragma once

#include "areas/rollout/traffic/shift.h"

namespace inforce::rollout {

// Each function returns whether its part is done. Otherwise it has noted an action, or what is waited for.
class Switchboard {
 public:
  explicit Switchboard(const Traffic& traffic) : traffic_(traffic) {}

  // The most that any route gives the canaries.
  [[nodiscard]] std::optional<Share> share() const;

  bool act(const Action& action);
  bool wait_for(std::string what);
  // Of the owner's Service. With "", it selects every version.
  bool pin(const std::string& hash);
  // Until that is proved. A route gets the canary Service only where `attaches`, and at weight 0 first.
  bool route_to(const std::optional<Share>& wanted, bool attaches = false);
  bool drain();
  // No route may lead to the canary Service any more.
  bool take_down();

  Shift finish(bool is_in_force, bool allows_the_move);

 private:
  [[nodiscard]] Claim claim_for(const Route& route, const std::optional<Share>& wanted, bool attaches) const;
  [[nodiscard]] std::string grace_period() const;

  const Traffic& traffic_;
  Shift result_;
};

}  // namespace inforce::rollout
