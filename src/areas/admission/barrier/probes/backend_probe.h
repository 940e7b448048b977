// Shows that each webhook's backend answers a server, by dry runs that pass through the twins one after the other.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "areas/admission/barrier/probes/probe.h"
#include "areas/admission/barrier/probes/twins.h"
#include "areas/admission/dry_run/refusal.h"

namespace inforce::admission {

// It serves all the servers.
struct BackendSentinel {
  std::optional<Twins> plan;
  SentinelGroup group;
};

class BackendProbe : public Probe {
 public:
  BackendProbe(BackendSentinel& sentinel, Carriers witnesses, const Witness& fallback)
      : sentinel_(sentinel), witnesses_(witnesses), fallback_(fallback) {}

  ApiResult<std::optional<Request>> next_request(const ProbeContext& context) override;
  Result<Holds> take(const ProbeContext& context, const Reply& reply) override;

 private:
  struct Attempts {
    int failures = 0;  // on an object that may be to blame
    int last_failed_turn = 0;
    bool was_unclear = false;
    bool is_given_up = false;
  };

  bool is_open(const Twin& twin, const Sightings& seen);
  Holds take_bare_reply(const ProbeContext& context, const Reply& reply);
  void give_up(const ProbeContext& context, const Twin& twin, const std::string& failure);
  void take_failure(const ProbeContext& context, const Twin& twin, const Refusal& refusal);

  BackendSentinel& sentinel_;
  Carriers witnesses_;
  const Witness& fallback_;
  std::string fired_;                 // the marker of the sentinel that this server is known to have
  std::vector<const Twin*> sent_;     // none for a bare dry run, which only the last hook matches
  std::vector<const Twin*> unclear_;  // those of a dry run whose reply named none of our hooks
  std::set<std::size_t> singly_;      // carriers that go to one twin at a time
  std::string internal_error_;        // if that was its reply, as for a patch that doesn't apply
  std::map<const Twin*, Attempts> attempts_;
  int turn_ = 1;  // in each, every open twin is tried once
  Holds holds_;
};

}  // namespace inforce::admission
