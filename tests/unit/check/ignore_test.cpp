#include "check/ignore.h"

#include "areas/limits/checks.h"
#include "check/fixtures.h"
#include "support.h"

namespace inforce {
namespace {

Result<IgnoreList> ignores(const std::string& entries, const char* now = "2030-01-31T23:59:59Z") {
  auto input = TextReader::from_memory("ignore.yaml", "version: 1\nignore:\n" + entries);
  return IgnoreList::read(input, limits::checks(), *parse_time(now));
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

}  // namespace
}  // namespace inforce
