// How many API servers there are, and whether those that were reached are all of them.
#pragma once

#include <string>
#include <vector>

#include "kube/client/client.h"

namespace inforce::admission {

struct Census {
  std::size_t leases = 0;              // identity Leases that are being renewed; servers on one host share one
  std::size_t stale_leases = 0;        // of servers that are gone, or cut off from etcd
  std::string why_no_leases;           // if there are none
  std::vector<std::string> addresses;  // host:port, from the `kubernetes` EndpointSlices
};

// What we may not read is left out.
ApiResult<Census> take_census(Client& client);

struct Reach {
  std::size_t servers = 0;  // distinct ones that we are connected to
  std::size_t named = 0;    // of which this many have an --endpoint to themselves
  std::size_t most_at_once = 0;
  bool has_balancer = false;  // some address has led to several
  std::string why_not_told_apart;
};

// Why they may not be all, or "" if they are. `stated` is --servers, or zero. No I/O.
std::string why_not_all(const Census& census, std::size_t stated, const Reach& reach);
std::size_t expected_servers(const Census& census, std::size_t stated);

}  // namespace inforce::admission
