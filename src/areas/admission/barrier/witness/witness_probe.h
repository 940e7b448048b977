// Shows that a rule of the release denies or changes one witness on a server.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "areas/admission/barrier/witness/attribution.h"
#include "areas/admission/barrier/witness/denial_count.h"
#include "areas/admission/dry_run/refusal.h"

namespace inforce::admission {

// It serves all the servers.
struct WitnessState {
  const Witness& witness;
  std::size_t number;                            // its place among the witnesses
  std::string lead;                              // names it, where there are several
  std::string named_change;                      // --changes, or empty
  std::map<std::size_t, OwnChange> own_changes;  // by rule
};

class WitnessProbe : public Probe {
 public:
  WitnessProbe(WitnessState& state, bool has_sentinels)
      : state_(state), witness_(state.witness), has_sentinels_(has_sentinels) {}

  ApiResult<std::optional<Request>> next_request(const ProbeContext& context) override;
  Result<Holds> take(const ProbeContext& context, const Reply& reply) override;

 private:
  // Each returns why the witness counts for none of the rules, or "".
  std::string take_refusal(const ProbeContext& context, const Refusal& refusal);
  std::string take_object(const ProbeContext& context, const Value& object);
  std::string why_no_change_counts(const ProbeContext& context, std::size_t rule, const std::vector<Mutation>& changes);

  [[nodiscard]] std::size_t likeliest_rule(const Release& release, const std::optional<Refusal>& refusal) const;
  Holds hold(const Release& release, const std::optional<Refusal>& refusal, const std::string& cause);

  WitnessState& state_;
  const Witness& witness_;
  bool has_sentinels_;
  bool has_counted_ = false;
  std::optional<DenialCount> count_;
  int counts_made_ = 0;
  std::optional<EventLoop::Clock::time_point> hopeless_since_;
};

}  // namespace inforce::admission
