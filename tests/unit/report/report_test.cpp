#include "report/report.h"

#include "base/text.h"
#include "limits/checks.h"
#include "report/formats.h"
#include "support.h"

namespace inforce {
namespace {

Result<IgnoreList> ignores(const std::string& entries, const char* now = "2030-01-31T23:59:59Z") {
  auto input = TextReader::from_memory("ignore.yaml", "version: 1\nignore:\n" + entries);
  return IgnoreList::read(input, limits::checks(), *parse_time(now));
}

Conclusion conclusion_of(Verdict verdict) {
  const std::array all{Conclusion::drift(), Conclusion::unknown(), Conclusion::pending({Time(), {}, Time()}),
                       Conclusion::warning(), Conclusion::in_force(Basis::kMeasured, "cpu.max")};
  return all.at(static_cast<std::size_t>(verdict));
}

Finding finding(Verdict verdict, const std::string& name = "web") {
  return {.check = limits::kCpuLimit,
          .conclusion = conclusion_of(verdict),
          .object = {"Pod", "shop", name, "", "node-1", "", "", std::make_shared<Labels>(Labels{{"app", "web"}})},
          .reason = "because"};
}

Report report_of(const std::vector<Verdict>& verdicts) {
  Report report;
  for (const Verdict verdict : verdicts) report.add(finding(verdict));
  return report;
}

std::string table_of(const Report& report, bool in_colour = false) {
  std::string text;
  write_table(report, in_colour, [&](std::string_view piece) { text += piece; });
  return text;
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

TEST(Conclusion, InForceTakesAnObservation) {
  static_assert(!std::is_constructible_v<Conclusion, Verdict> &&
                !std::is_constructible_v<Conclusion, Verdict, Evidence>);
  EXPECT_EQ(Finding{}.verdict(), Verdict::kUnknown);
  EXPECT_EQ(Conclusion::in_force(Basis::kMeasured, "").verdict(), Verdict::kUnknown);
}

TEST(Conclusion, PendingTakesADeadlineAndThenIsDrift) {
  using std::chrono::hours;
  const Time now{hours(100)};
  EXPECT_EQ(Conclusion::pending({now - hours(1), hours(1), now}).verdict(), Verdict::kPending);
  EXPECT_EQ(Conclusion::pending({now - hours(1), hours(2), now}).deadline(), now + hours(1));
  EXPECT_EQ(Conclusion::pending({now - hours(2), hours(1), now}).verdict(), Verdict::kDrift);
  EXPECT_EQ(Conclusion::pending({std::nullopt, hours(1), now}).verdict(), Verdict::kUnknown);
  EXPECT_EQ(Conclusion::pending({now + hours(1), hours(1), now}).verdict(), Verdict::kUnknown);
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

TEST(Ignore, EveryPartOfAnEntryMustMatch) {
  for (const char* parts :
       {"check: limits/cpu-limit", "check: 'limits/*'", "namespace: shop, node: 'node-*'", "label: app=web"}) {
    EXPECT_TRUE(ok(ignores(fmt::format("- {{reason: r, {}}}", parts))).covers(finding(Verdict::kDrift))) << parts;
  }
  for (const char* parts :
       {"check: limits/orphan", "namespace: shop, node: node-2", "namespace: sho", "label: app!=web"}) {
    EXPECT_FALSE(ok(ignores(fmt::format("- {{reason: r, {}}}", parts))).covers(finding(Verdict::kDrift))) << parts;
  }
}

TEST(Ignore, AnEntryHoldsThroughItsLastDay) {
  const std::string entry = "- {reason: r, namespace: shop, expires: 2030-01-31}";
  EXPECT_TRUE(ok(ignores(entry)).covers(finding(Verdict::kDrift)));
  const IgnoreList later = ok(ignores(entry, "2030-02-01T00:00:00Z"));
  EXPECT_FALSE(later.covers(finding(Verdict::kDrift)));
  EXPECT_THAT(later.expired(), ElementsAre(HasSubstr("ignore.yaml:3: expires: 2030-01-31 has passed")));
}

TEST(Ignore, AMistakeIsAnErrorAndNeverWidensAnEntry) {
  EXPECT_EQ(error_of(ignores("- namespace: shop")), "ignore.yaml:3: reason: must be given");
  EXPECT_THAT(error_of(ignores("- reason: r")), HasSubstr("would ignore everything"));
  EXPECT_THAT(error_of(ignores("- {reason: r, node: a, namspace: b}")), HasSubstr("namspace: unknown field"));
  EXPECT_THAT(error_of(ignores("- {reason: r, node: a, namespace: }")), HasSubstr("namespace: is empty"));
  EXPECT_THAT(error_of(ignores("- {reason: r, namespace: 'a,b'}")), HasSubstr("one name"));
  EXPECT_THAT(error_of(ignores("- {reason: r, check: cpu}")), HasSubstr("no check is named"));
  EXPECT_THAT(error_of(ignores("- {reason: r, node: a, expires: 01/02/2030}")), HasSubstr("expected a date"));
}

TEST(Table, FoldsWhatIsSaidOfManyPodsAndFitsItsWidth) {
  Report report;
  for (int pod = 0; pod < 50; ++pod) {
    Finding unknown = finding(Verdict::kUnknown, fmt::format("pod-{}", pod));
    for (int word = 0; word < 40; ++word) unknown.fix += "word ";
    unknown.reason = unknown.fix;
    report.add(unknown);
  }
  const std::string table = table_of(report);
  EXPECT_THAT(table, HasSubstr("and 47 more"));
  EXPECT_THAT(table, HasSubstr("word \\\n"));
  for (const std::string_view line : split(table, '\n')) EXPECT_LE(line.size(), 100U) << line;
}

TEST(Table, OneWarningIsOneRowWhateverItsAmounts) {
  Report report;
  for (int pod = 0; pod < 50; ++pod) {
    Finding warning = finding(Verdict::kWarning, fmt::format("pod-{}", pod));
    warning.amounts = Amounts{pod, pod, Unit::kPods};
    report.add(warning);
  }
  EXPECT_THAT(table_of(report), HasSubstr("and 47 more"));
}

TEST(Table, LongNamesStayWholeAndWithinItsWidth) {
  Finding drift = finding(Verdict::kDrift, std::string(70, 'p'));
  drift.object.node = std::string(50, 'n');
  drift.object.container = std::string(63, 'c');
  drift.amounts = Amounts{};
  Report report;
  report.add(drift);
  const std::string table = table_of(report);
  EXPECT_THAT(table, HasSubstr(drift.object.container));
  for (const std::string_view line : split(table, '\n')) EXPECT_LE(line.size(), 100U) << line;
}

TEST(Table, HasEscapesOnlyWhenAskedForColour) {
  Report report;
  report.add(finding(Verdict::kDrift, "evil\x1b[2J"));
  EXPECT_THAT(table_of(report), Not(HasSubstr("\x1b")));
  EXPECT_THAT(table_of(report, true), testing::AllOf(HasSubstr("\x1b[1;31mdrift"), Not(HasSubstr("\x1b[2J"))));
}

}  // namespace
}  // namespace inforce
