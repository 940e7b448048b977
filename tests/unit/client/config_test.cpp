#include "client/kubeconfig.h"
#include "client/list.h"
#include "client/proxy.h"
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

TEST(Request, NamesStayInTheirPlace) {
  EXPECT_EQ(ok(path_segment("a?b#c")), "a%3Fb%23c");
  for (const char* name : {"", "..", "a/b", "%2e"}) EXPECT_FALSE(path_segment(name).has_value()) << name;
  EXPECT_EQ(field_equals("spec.nodeName", "a,b=c"), "spec.nodeName=a\\,b\\=c");
}

class Kubeconfig : public testing::Test {
 protected:
  Result<ClientConfig> load(const std::string& cluster, const std::string& user) {
    return load_client_config(
        {.kubeconfig = folder.write("config",
                                    "current-context: c\ncontexts: [{name: c, context: {cluster: k, user: u}}]\n"
                                    "clusters: [{name: k, cluster: " +
                                        cluster + "}]\nusers: [{name: u, user: " + user + "}]\n")});
  }

  TemporaryFolder folder;
  ScopedVariable no_list{"KUBECONFIG", folder.path() + "/absent"};
  ScopedVariable no_pod{"KUBERNETES_SERVICE_HOST", ""};
};

TEST_F(Kubeconfig, CredentialsNeverTravelInTheClear) {
  EXPECT_EQ(ok(load("{server: 'https://localhost'}", "{token: t}")).user.token.value, "t");
  EXPECT_FALSE(ok(load("{server: 'http://localhost'}", "{token: t}")).user.token.is_set());
}

TEST_F(Kubeconfig, ErrorsNameTheLineAndHideSecrets) {
  EXPECT_THAT(error_of(load("{server: 'https://localhost'}", "{client-certificate-data: 'SECRET!'}")),
              testing::EndsWith("config:4: client-certificate-data: not base64"));
  EXPECT_THAT(error_of(load("{server: 'https://localhost', proxy-url: 'http://u:SECRET@[x'}", "{}")),
              testing::AllOf(HasSubstr("config:3: proxy-url: not a URL"), Not(HasSubstr("SECRET"))));
}

TEST_F(Kubeconfig, APodUsesItsServiceAccountOnlyWhenNothingElseIsConfigured) {
  folder.write("token", "pod-token");
  folder.write("namespace", "agents\n");
  const ScopedVariable host("KUBERNETES_SERVICE_HOST", "::1");
  const ScopedVariable port("KUBERNETES_SERVICE_PORT", "6443");
  const ClientConfig config = ok(load_client_config({.service_account_folder = folder.path()}));
  EXPECT_EQ(config.endpoint.server.text(), "https://[::1]:6443");
  EXPECT_EQ(config.user.token.file, folder.path() + "/token");
  EXPECT_EQ(config.default_namespace, "agents");
  EXPECT_THAT(error_of(load_client_config({.context = "typo", .service_account_folder = folder.path()})),
              HasSubstr("no context is named"));
}

}  // namespace
}  // namespace inforce
