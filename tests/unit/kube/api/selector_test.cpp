#include "kube/api/selector.h"

#include "support.h"

namespace inforce {
namespace {

TEST(Selector, MatchesAsKubernetesDoes) {
  const Labels labels{{"app", "web"}, {"example.com/tier", "2"}, {"empty", ""}};
  for (const char* text : {"", "app", "app=web", "app == web", "x!=y", "!x", "app in (db, web),example.com/tier>1",
                           "x notin (a)", "empty="}) {
    EXPECT_TRUE(ok(Selector::parse(text)).matches(labels)) << text;
  }
  for (const char* text : {"x", "!app", "app!=web", "app=web,x", "x in (a)", "app notin (web)", "app<5", "x="}) {
    EXPECT_FALSE(ok(Selector::parse(text)).matches(labels)) << text;
  }
  for (const char* text : {"=a", "a b", "a in b", "a in (b", "a=b,", "a>b", "a=b c", "!a=b", "a=$"}) {
    EXPECT_FALSE(Selector::parse(text).has_value()) << text;
  }
}

}  // namespace
}  // namespace inforce
