#include "areas/gc/policy/canonical.h"

#include "areas/gc/fixtures.h"
#include "support.h"

namespace inforce::gc {
namespace {

TEST(Policy, ItsCanonicalFormIsAPolicyThatMeansTheSame) {
  const Json first = canonical(ok(parse_policy("file", kEverything)));
  EXPECT_EQ(canonical(ok(parse_policy("file", pretty(first)))), first);
  EXPECT_EQ(first["retention"][0]["keepPerGroup"], 1);
}

}  // namespace
}  // namespace inforce::gc
