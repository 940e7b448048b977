#include "check/report.h"

#include "check/fixtures.h"
#include "support.h"

namespace inforce {
namespace {

Report report_of(const std::vector<Verdict>& verdicts) {
  Report report;
  for (const Verdict verdict : verdicts) report.add(finding(verdict));
  return report;
}

TEST(Report, TheGravestVerdictDecides) {
  using enum Verdict;
  EXPECT_EQ(report_of({kInForce, kWarning, kPending}).verdict(), kPending);
  EXPECT_EQ(report_of({kInForce, kWarning, kPending}).exit_code({}), ExitCode::kInForce);
  EXPECT_EQ(report_of({kWarning}).exit_code({kPending}), ExitCode::kInForce);
  EXPECT_EQ(report_of({kWarning, kUnknown}).exit_code({kWarning}), ExitCode::kDrift);
  EXPECT_EQ(report_of({kPending, kUnknown}).exit_code({}), ExitCode::kUnknown);
  EXPECT_EQ(report_of({kUnknown, kDrift}).exit_code({}), ExitCode::kDrift);
}

TEST(Report, WhatWasNotCheckedCountsOnlyIfStrict) {
  for (const bool is_strict : {false, true}) {
    Report report({}, {.is_strict = is_strict});
    for (int twice = 0; twice < 2; ++twice) report.skip({limits::kCpuLimit, "why"});
    EXPECT_EQ(report.not_checked().size(), 1U);
    EXPECT_EQ(report.verdict(), Verdict::kUnknown);
    EXPECT_EQ(report.exit_code({}), is_strict ? ExitCode::kUnknown : ExitCode::kInForce);
  }
}

}  // namespace
}  // namespace inforce
