#include "base/text.h"

#include "property.h"
#include "support.h"

namespace inforce {
namespace {

TEST(Text, NothingPrintableSteersATerminal) {
  EXPECT_EQ(printable("a\x1b[2J\n\xc2\x9b\xff é"), "a\\u001b[2J\\u000a\\u009b\\xff é");
}

TEST(Text, StaysOneWord) {
  EXPECT_EQ(shell_word("web-1"), "web-1");
  EXPECT_EQ(shell_word("a b'; $(x)"), "'a b'\\''; $(x)'");
  EXPECT_EQ(url_encode("a=b&c/é"), "a%3Db%26c%2F%C3%A9");
}

TEST(Text, Base64RoundTrips) {
  EXPECT_EQ(base64_encode("user:pw"), "dXNlcjpwdw==");
  EXPECT_FALSE(base64_decode("not base64!").has_value());
  expect_property([](const std::string& bytes) { RC_ASSERT(base64_decode(base64_encode(bytes)).value() == bytes); });
}

}  // namespace
}  // namespace inforce
