// Proves that one of a server's informers has caught up with the release, by a sentinel that was created later.
#pragma once

#include <optional>
#include <string>

#include "areas/admission/barrier/probes/informers.h"
#include "areas/admission/barrier/probes/probe.h"
#include "areas/admission/barrier/probes/sentinel_manifests.h"

namespace inforce::admission {

// It serves all the servers.
struct LoadSentinel {
  Informer informer;
  SentinelGroup group;
  int round = 1;  // of a policy, as it is stored
};

class LoadProbe : public Probe {
 public:
  // Another rule may stop a carrier before the sentinel is asked, so they are tried in turn.
  LoadProbe(LoadSentinel& sentinel, Carriers carriers) : sentinel_(sentinel), carriers_(carriers) {}

  ApiResult<std::optional<Request>> next_request(const ProbeContext& context) override;
  Result<Holds> take(const ProbeContext& context, const Reply& reply) override;

 private:
  [[nodiscard]] SentinelGroup::Objects sentinel_objects() const;
  bool shows_it_loaded(const ProbeContext& context, const Reply& reply, std::optional<int> round);
  [[nodiscard]] std::optional<int> round_in(const Reply& reply) const;
  void go_past_round(const ProbeContext& context, int round);

  LoadSentinel& sentinel_;
  Carriers carriers_;
  std::size_t carrier_ = 0;
  std::string obstacle_;  // to the first carrier
  std::optional<int> first_round_;
  std::size_t found_in_cache_ = 0;
  bool is_loaded_ = false;
};

// After "the sentinel has not fired": what has stopped the dry run, if anything has.
std::string obstacle_in(const ApiResult<std::string>& reply);

}  // namespace inforce::admission
