#include "areas/admission/barrier/outcome.h"

#include "support.h"

namespace inforce::admission {
namespace {

TEST(Outcome, NamesALeaseThatIsNoLongerRenewed) {
  const Release release{{{Rule::read(RuleKind::kQuota, {})}}};
  EXPECT_THAT(not_covered(release, {.stale_leases = 1}),
              ElementsAre(HasSubstr("audit"), HasSubstr("cut off from etcd")));
}

}  // namespace
}  // namespace inforce::admission
