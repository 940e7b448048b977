// One thing that must be seen on an API server, by a request or by several.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "areas/admission/barrier/release/rule_version.h"
#include "areas/admission/barrier/servers/pinned_connection.h"
#include "areas/admission/sentinels/sentinels.h"

namespace inforce::admission {

// What one server has shown of a release's rules.
struct Sightings {
  std::set<std::size_t> witnessed;
  std::set<std::size_t> denied_witnesses;  // by their place among the witnesses
  std::set<std::pair<std::size_t, std::string>> answering_webhooks;
  std::set<std::size_t> enforced_levels;       // of Pod Security
  std::map<std::size_t, std::string> untried;  // why a rule's backend or level could not be tried
  std::set<std::string> warnings;
};

// Why a probe must be sent again later.
struct Hold {
  std::string cause;
  std::vector<std::size_t> rules;  // that it is about
  bool is_hopeless = false;
};
using Holds = std::vector<Hold>;

struct ProbeContext {
  Client& client;  // to any server, for the sentinels
  Sentinels& sentinels;
  const Release& release;
  Sightings& seen;
};

class Probe {
 public:
  using Reply = PinnedConnection::Reply;

  Probe() = default;
  Probe(const Probe&) = delete;
  Probe& operator=(const Probe&) = delete;
  virtual ~Probe() = default;

  // None once all is seen. An error is that the cluster could not be reached.
  virtual ApiResult<std::optional<Request>> next_request(const ProbeContext& context) = 0;
  // With no hold, the next request follows at once. An error is the user's.
  virtual Result<Holds> take(const ProbeContext& context, const Reply& reply) = 0;
};

}  // namespace inforce::admission
