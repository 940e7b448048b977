// What one API server has counted of its calls of webhooks, and of policies' errors, since it started.
#pragma once

#include <map>
#include <set>

#include "areas/admission/rules/rules.h"
#include "areas/admission/rules/server_metrics.h"

namespace inforce::admission {

struct Calls {
  double answers = 0;  // that allowed or denied
  double failed_open = 0;
  double failed_closed = 0;
  double failed_conditions = 0;  // errors in its matchConditions
  double denials = 0;

  [[nodiscard]] double failures() const { return failed_open + failed_closed + failed_conditions; }
  Calls operator-(const Calls& earlier) const;
};

struct Counters {
  std::optional<ServerProcess> process;
  bool counts_fail_opens = false;  // from 1.24
  // A webhook goes by its own name alone, whichever configurations have it.
  std::map<std::pair<RuleKind, std::string>, Calls> by_name;
  std::set<std::string> plugins;  // the server's own, which have judged a request

  [[nodiscard]] Calls of(RuleKind kind, const std::string& name) const;
  [[nodiscard]] bool are_of_the_same_server(const Counters& other) const;
};

// Keeps what to_counters reads.
MetricFilter counters_filter();
Counters to_counters(const MetricFilter& filter);

ApiResult<Counters> read_counters(Client& client);
// Behind a load balancer it may take a few tries to meet the same server. Fails if none does.
ApiResult<Counters> read_counters_again(Client& client, const Counters& earlier);

}  // namespace inforce::admission
