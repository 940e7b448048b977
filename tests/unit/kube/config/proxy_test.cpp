#include "kube/config/proxy.h"

#include "support.h"

namespace inforce {
namespace {

bool bypasses(const std::string& server, std::string_view no_proxy) {
  return bypasses_proxy(ok(Url::parse(server, "https")), no_proxy);
}

TEST(Proxy, NoProxyFollowsGo) {
  EXPECT_TRUE(bypasses("127.0.0.9", ""));
  EXPECT_TRUE(bypasses("[::1]:6443", ""));
  EXPECT_TRUE(bypasses("api.example", "*"));
  EXPECT_TRUE(bypasses("API.corp.example", "other, corp.example"));
  EXPECT_TRUE(bypasses("api.corp.example", "*.corp.example"));
  EXPECT_TRUE(bypasses("corp.example:6443", "corp.example:6443"));
  EXPECT_TRUE(bypasses("192.0.2.130", "192.0.2.128/25"));
  EXPECT_TRUE(bypasses("[2001:db8::1]", "2001:db8::/32"));
  EXPECT_TRUE(bypasses("[2001:db8::1]", "[2001:db8::1]:443"));
  EXPECT_FALSE(bypasses("corp.example", ".corp.example"));
  EXPECT_FALSE(bypasses("notcorp.example", "corp.example"));
  EXPECT_FALSE(bypasses("corp.example", "corp.example:6443"));
  EXPECT_FALSE(bypasses("192.0.2.127", "192.0.2.128/25,2.127,"));
}

}  // namespace
}  // namespace inforce
