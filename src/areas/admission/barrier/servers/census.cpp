#include "areas/admission/barrier/servers/census.h"

#include <algorithm>

#include "base/text.h"
#include "kube/client/objects.h"

namespace inforce::admission {
namespace {

// A server renews its Lease every 10 s. The Lease of one that is gone stays for an hour.
constexpr std::chrono::seconds kCensusFreshFor{40};

bool is_identity_lease(const Value& lease) {
  const Value& labels = lease["metadata"]["labels"];
  // The second is its label up to 1.26.
  return labels["apiserver.kubernetes.io/identity"].text == "kube-apiserver" ||
         labels["k8s.io/component"].text == "kube-apiserver";
}

ApiResult<std::vector<Value>> list_if_allowed(Client& client, const ListQuery& query, std::string& refusal) {
  auto objects = list_objects(client, query);
  if (objects || (!objects.error().is_forbidden() && !objects.error().is_not_found())) return objects;
  refusal = objects.error().message;
  return std::vector<Value>();
}

}  // namespace

ApiResult<Census> take_census(Client& client) {
  Census census;
  std::string refusal;
  for (const Value& lease : TRY(list_if_allowed(client, {Collection(resources::kLeases, "kube-system")}, refusal))) {
    const bool is_fresh = parse_time(lease["spec"]["renewTime"].text) >= client.now() - kCensusFreshFor;
    if (is_identity_lease(lease)) ++(is_fresh ? census.leases : census.stale_leases);
  }
  census.why_no_leases =
      refusal.empty() ? "the servers keep no identity Leases" : "we may not list the Leases in kube-system";

  const ListQuery slices{Collection(resources::kEndpointSlices, "default"), "kubernetes.io/service-name=kubernetes"};
  for (const Value& slice : TRY(list_if_allowed(client, slices, refusal))) {
    if (slice["ports"].children.empty()) continue;
    for (const Value& endpoint : slice["endpoints"].children) {
      if (endpoint["addresses"].children.empty()) continue;
      const std::string& host = endpoint["addresses"].children[0].text;
      const std::string address =
          fmt::format("{}:{}", contains(host, ":") ? "[" + host + "]" : host, slice["ports"].children[0]["port"].text);
      if (!is_among(address, census.addresses)) census.addresses.push_back(address);
    }
  }
  return census;
}

std::size_t expected_servers(const Census& census, std::size_t stated) {
  return std::max(census.leases, stated > 0 ? stated : census.addresses.size());
}

std::string why_not_all(const Census& census, std::size_t stated, const Reach& reach) {
  const std::string seen =
      reach.why_not_told_apart.empty()
          ? fmt::format("{} seen", count_of(reach.servers, "API server"))
          : fmt::format("at least {} seen, not told apart because {}",
                        count_of(std::max({reach.servers, reach.most_at_once, std::size_t{1}}), "API server"),
                        reach.why_not_told_apart);
  if (stated == 0 && census.leases == 0)
    return fmt::format("{}, of an unknown number: {}; give the number with --servers", seen, census.why_no_leases);
  const std::size_t expected = expected_servers(census, stated);
  const std::string_view source = expected == stated          ? "--servers says"
                                  : expected == census.leases ? "the Leases show"
                                                              : "the EndpointSlices show";
  if (reach.has_balancer && reach.most_at_once > std::max(expected, reach.named)) {
    return fmt::format("{}, though {} {}, so there may be more; give the right number with --servers", seen, source,
                       expected);
  }
  if (reach.servers >= std::max(expected, reach.most_at_once)) return "";
  return fmt::format("{}, but {} {}; name each with --endpoint", seen, reach.servers < expected ? source : "there were",
                     std::max(expected, reach.most_at_once));
}

}  // namespace inforce::admission
