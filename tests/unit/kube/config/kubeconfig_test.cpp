#include "kube/config/kubeconfig.h"

#include "support.h"

namespace inforce {
namespace {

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
