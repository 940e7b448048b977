#include "areas/limits/judge/kernel_units.h"

#include "areas/limits/fake_node.h"
#include "property.h"

namespace inforce::limits {
namespace {

TEST(KernelUnits, AcceptsEachRoundingAndNothingElse) {
  EXPECT_TRUE(is_same_but_for_pages(100'000'000, 99'999'744));
  EXPECT_TRUE(is_same_but_for_pages(100'000'000, 99'942'400));
  EXPECT_FALSE(is_same_but_for_pages(128 * kMi, 128 * kMi - 4096));
  EXPECT_TRUE(is_quota_of(417, 41'700, 100'000));
  EXPECT_TRUE(is_quota_of(417, 42'000, 100'000));
  EXPECT_TRUE(is_quota_of(417, 4170, 10'000));
  EXPECT_TRUE(is_quota_of(5, 1000, 100'000));
  EXPECT_FALSE(is_quota_of(417, 41'800, 100'000));
  EXPECT_FALSE(is_quota_of(420, 43'000, 100'000));
  EXPECT_EQ(shares_of(0), 2);
  EXPECT_EQ(shares_of(INT64_MAX), 262'144);
  EXPECT_EQ(linear_weight_of(1024), 39);
  EXPECT_EQ(curved_weight_of(1024), 100);
  EXPECT_EQ(cadvisor_shares_of(10), 237);
}

TEST(KernelUnits, EveryWeightSurvivesCadvisor) {
  for (std::int64_t weight = 1; weight <= 10'000; ++weight)
    ASSERT_EQ(weight_behind_cadvisor_shares(cadvisor_shares_of(weight)), weight);
}

TEST(KernelUnits, AQuotaMoreThanTenMillicoresOffIsNeverAccepted) {
  expect_property([] {
    const auto limit = *rc::gen::inRange<Millicores>(100, 200'000);
    const auto period = *rc::gen::element<std::int64_t>(10'000, 25'000, 100'000, 1'000'000);
    const auto off = *rc::gen::inRange<Millicores>(10, 90);
    RC_ASSERT(is_quota_of(limit, limit * period / 1000, period));
    RC_ASSERT(!is_quota_of(limit, (limit + off) * period / 1000, period));
    RC_ASSERT(!is_quota_of(limit, (limit - off) * period / 1000, period));
  });
}

}  // namespace
}  // namespace inforce::limits
