#include "areas/admission/barrier/outcome.h"

#include "support.h"

namespace inforce::admission {
namespace {

TEST(Outcome, NamesALeaseThatIsNoLongerRenewed) {
  const RuleVersion rule_version{Rule::read(RuleKind::kMutating, {})};
  EXPECT_THAT(not_covered(rule_version, {.stale_leases = 1}),
              ElementsAre(Not(HasSubstr("audit")), HasSubstr("cut off from etcd")));
}

}  // namespace
}  // namespace inforce::admission
