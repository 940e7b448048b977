#include "kube/config/kubeconfig_entries.h"

#include <nlohmann/json.hpp>

#include "base/document/json_text.h"
#include "base/document/json_tree.h"
#include "base/os/file.h"
#include "base/text.h"
#include "kube/config/proxy.h"

namespace inforce {
namespace {

Result<std::string> path_in(const KubeconfigEntry& entry, const Field& field) {
  const std::string path = TRY(field.text());
  return path.empty() ? path : (entry.folder / path).lexically_normal().string();
}

// From the field `name`, which is a path, or `name`-data.
Result<Secret> read_pem(const KubeconfigEntry& entry, const std::string& name) {
  const Field data = entry.body[name + "-data"];
  const auto decoded = base64_decode(TRY(data.text()));
  if (!decoded) return data.error("not base64");
  Secret secret{.value = *decoded, .file = TRY(path_in(entry, entry.body[name]))};
  if (secret.file.empty()) return secret;
  if (!secret.value.empty()) return data.error(fmt::format("{} is set too; only one of them may be", name));
  secret.value = TRY(in_context(entry.body[name].where(), read_small_file(secret.file)));
  return secret;
}

Result<std::string> cluster_for_plugin(const KubeconfigEntry& cluster) {
  nlohmann::json out;
  for (const char* key : {"server", "tls-server-name", "proxy-url"}) {
    if (const std::string value = TRY(cluster.body[key].text()); !value.empty()) out[key] = value;
  }
  for (const char* key : {"insecure-skip-tls-verify", "disable-compression"}) {
    if (TRY(cluster.body[key].boolean())) out[key] = true;
  }
  if (const Secret authority = TRY(read_pem(cluster, "certificate-authority")); authority.is_set()) {
    out["certificate-authority-data"] = base64_encode(authority.value);
  }
  out["config"] = nullptr;
  for (const Field& extension : TRY(cluster.body["extensions"].list())) {
    if (TRY(extension["name"].text()) == "client.authentication.k8s.io/exec" && extension["extension"].is_set()) {
      out["config"] = to_tree(*extension["extension"].node());
    }
  }
  return compact(out);
}

Result<ExecPlugin::Interaction> read_interaction(const Field& exec, bool is_required) {
  const Field field = exec["interactiveMode"];
  const std::string mode = TRY(field.text());
  if (mode == "IfAvailable" || (mode.empty() && !is_required)) return ExecPlugin::Interaction::kIfAvailable;
  if (mode == "Never") return ExecPlugin::Interaction::kNever;
  if (mode == "Always") return ExecPlugin::Interaction::kAlways;
  return field.error("must be Never, IfAvailable or Always");
}

Result<ExecPlugin> read_exec(const KubeconfigEntry& user, const KubeconfigEntry& cluster) {
  const Field exec = user.body["exec"];
  ExecPlugin plugin;
  plugin.api_version = TRY(exec["apiVersion"].required_text());
  const bool is_v1 = plugin.api_version == "client.authentication.k8s.io/v1";
  if (!is_v1 && plugin.api_version != "client.authentication.k8s.io/v1beta1") {
    return exec["apiVersion"].error("must be client.authentication.k8s.io/v1 or client.authentication.k8s.io/v1beta1");
  }
  plugin.interaction = TRY(read_interaction(exec, is_v1));
  plugin.install_hint = TRY(exec["installHint"].text());

  const std::string command = TRY(exec["command"].required_text());
  plugin.argv = TRY(exec["args"].text_list());
  plugin.argv.insert(plugin.argv.begin(),
                     command.find('/') == std::string::npos ? command : TRY(path_in(user, exec["command"])));
  for (const Field& variable : TRY(exec["env"].list())) {
    std::string name = TRY(variable["name"].required_text());
    plugin.environment.emplace_back(std::move(name), TRY(variable["value"].text()));
  }
  if (TRY(exec["provideClusterInfo"].boolean())) plugin.cluster_json = TRY(cluster_for_plugin(cluster));
  return plugin;
}

Result<std::string> read_oidc_token(const Field& provider) {
  const std::string name = TRY(provider["name"].text());
  if (name != "oidc") {
    return provider["name"].error(
        fmt::format("kubectl has dropped the auth provider {}; use an exec plugin", quote(name)));
  }
  std::string token = TRY(provider["config"]["id-token"].text());
  if (token.empty()) return provider.error("holds no id-token yet; run any kubectl command to get one");
  return token;
}

}  // namespace

Result<Endpoint> read_cluster(const KubeconfigEntry& cluster) {
  const Field& body = cluster.body;
  Endpoint endpoint;
  const Secret authority = TRY(read_pem(cluster, "certificate-authority"));
  endpoint.authority_pem = authority.value;
  if (authority.is_set() && authority.value.find("-----BEGIN CERTIFICATE-----") == std::string::npos) {
    return body[authority.file.empty() ? "certificate-authority-data" : "certificate-authority"].error(
        "holds no PEM certificate");
  }
  endpoint.tls_server_name = TRY(body["tls-server-name"].text());
  if (!endpoint.tls_server_name.empty() && endpoint.tls_server_name.find_first_of("/@?# \t\r\n") != std::string::npos) {
    return body["tls-server-name"].error("not a host name");
  }
  endpoint.skips_verification = TRY(body["insecure-skip-tls-verify"].boolean());
  endpoint.compresses = !TRY(body["disable-compression"].boolean());
  if (endpoint.skips_verification && authority.is_set()) {
    return body["insecure-skip-tls-verify"].error("can't be set together with a certificate authority");
  }

  // With no scheme, kubectl takes it for plain HTTP, whatever else is set.
  const std::string server = TRY(body["server"].required_text());
  endpoint.server = TRY(in_context(body["server"].where(), Url::parse(server, "http")));
  if (endpoint.server.scheme != "https" && endpoint.server.scheme != "http") {
    return body["server"].error("must be an https or http URL");
  }
  if (const std::string proxy = TRY(body["proxy-url"].text()); !proxy.empty()) {
    endpoint.proxy = TRY(in_context(body["proxy-url"].where(), parse_proxy_url(proxy)));
    endpoint.proxy_is_named = true;
  } else {
    endpoint.proxy = TRY(proxy_from_environment(endpoint.server));
  }
  return endpoint;
}

Result<User> read_user(const KubeconfigEntry& user, const KubeconfigEntry& cluster) {
  const Field& body = user.body;
  User out;
  out.token.value = TRY(body["token"].text());
  out.token.file = TRY(path_in(user, body["tokenFile"]));
  if (out.token.value.empty() && !out.token.file.empty()) {
    out.token.value = TRY(in_context(body["tokenFile"].where(), read_small_file(out.token.file)));
  }
  out.certificate = TRY(read_pem(user, "client-certificate"));
  if (out.certificate.is_set()) {
    out.key = TRY(read_pem(user, "client-key"));
    if (!out.key.is_set()) return body.error("a client certificate needs client-key or client-key-data");
  }
  if (const std::string name = TRY(body["username"].text()); !name.empty()) {
    if (out.token.is_set()) return body.error("has both a token and a username; only one is allowed");
    out.basic_auth = name + ":" + TRY(body["password"].text());
  }
  if (body["exec"].is_set() && body["auth-provider"].is_set()) {
    return body.error("has both exec and auth-provider; only one is allowed");
  }
  const bool has_header = out.token.is_set() || !out.basic_auth.empty();
  if (body["auth-provider"].is_set() && !has_header) {
    out.token.value = TRY(read_oidc_token(body["auth-provider"]));
    out.token_is_oidc = true;
  }
  if (body["exec"].is_set()) {
    ExecPlugin plugin = TRY(read_exec(user, cluster));
    if (!has_header && !out.certificate.is_set()) out.exec = std::move(plugin);  // other credentials win
  }
  return out;
}

Result<Impersonation> read_impersonation(const KubeconfigEntry& user) {
  Impersonation out;
  out.user = TRY(user.body["as"].text());
  out.uid = TRY(user.body["as-uid"].text());
  out.groups = TRY(user.body["as-groups"].text_list());
  for (const Field& extra : TRY(user.body["as-user-extra"].entries())) {
    for (const std::string& value : TRY(extra.text_list())) out.extra.emplace_back(extra.name(), value);
  }
  return out;
}

}  // namespace inforce
