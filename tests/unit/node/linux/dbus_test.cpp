#include "node/linux/dbus.h"

#include "support.h"

namespace inforce {
namespace {

using namespace std::string_literals;

TEST(DBus, SignalsArePassedOverAndAnErrorGivesItsText) {
  const std::string signal = "l\4\0\1\0\0\0\0\1\0\0\0\3\0\0\0abc\0\0\0\0\0"s;
  const std::string error = "l\3\0\1\7\0\0\0\2\0\0\0\0\0\0\0\2\0\0\0no\0"s;
  std::string received = signal + error.substr(0, 18);
  EXPECT_FALSE(take_dbus_reply(received));
  received += error.substr(18);
  EXPECT_EQ(error_of(take_dbus_reply(received).value()), "no");
}

}  // namespace
}  // namespace inforce
