#include "areas/admission/barrier/servers/census.h"

#include "support.h"

namespace inforce::admission {
namespace {

TEST(Census, AllAreReachedOnlyIfSomethingCountsThem) {
  EXPECT_THAT(why_not_all({}, 0, {.servers = 1}), HasSubstr("unknown number"));
  EXPECT_EQ(why_not_all({}, 1, {.servers = 1}), "");
  EXPECT_EQ(why_not_all({.leases = 3}, 0, {.servers = 3}), "");
  EXPECT_THAT(why_not_all({.leases = 3}, 1, {.servers = 1}), HasSubstr("the Leases show 3"));
  EXPECT_THAT(why_not_all({.leases = 1, .addresses = {"a", "b"}}, 0, {.servers = 1}),
              HasSubstr("EndpointSlices show 2"));
  // Servers on one host share a Lease.
  EXPECT_THAT(why_not_all({.leases = 1}, 0, {.servers = 2, .most_at_once = 2, .has_balancer = true}),
              HasSubstr("there may be more"));
}

}  // namespace
}  // namespace inforce::admission
