#include "kube/config/credentials.h"

#include <unistd.h>

#include <algorithm>

#include "base/document/field.h"
#include "base/text.h"

namespace inforce {
namespace {

// Long enough for a person to sign in through a browser.
constexpr Duration kPluginTimeout = std::chrono::minutes(5);
constexpr std::chrono::seconds kFileLifetime{60};

// A file can be missing or empty for a moment while it rotates, so the last good value stands in.
const std::string& refresh(Secret& secret) {
  if (secret.file.empty()) return secret.value;
  if (auto content = read_small_file(secret.file); content && !trim(*content).empty())
    secret.value = std::move(*content);
  return secret.value;
}

bool has_expired(std::string_view jwt) {
  const auto parts = split(jwt, '.');
  const auto claims = read_document("id-token", base64_decode(parts.size() == 3 ? parts[1] : "").value_or(""));
  const Value* expiry = claims ? claims->find("exp") : nullptr;
  const auto seconds = expiry != nullptr ? parse_integer(expiry->text) : std::nullopt;
  return seconds && Time(std::chrono::seconds(*seconds)) <= wall_clock();
}

Result<Credential> from_kubeconfig(User& user) {
  // Renewing it here would spend the refresh token, and so need a write to the user's kubeconfig.
  if (user.token_is_oidc && has_expired(user.token.value)) {
    return fail("the kubeconfig's OIDC id-token has expired; run any kubectl command to renew it");
  }
  Credential credential{.certificate_pem = refresh(user.certificate),
                        .key_pem = refresh(user.key),
                        .expiry = wall_clock() + kFileLifetime};
  if (user.token.is_set()) {
    const std::string_view token = trim(refresh(user.token));
    if (token.empty()) return fail("{}: holds no token", user.token.file.empty() ? "kubeconfig" : user.token.file);
    credential.authorization = fmt::format("Bearer {}", token);
  } else if (!user.basic_auth.empty()) {
    credential.authorization = "Basic " + base64_encode(user.basic_auth);
  }
  return credential;
}

Result<Credential> from_plugin_output(const ExecPlugin& plugin, Result<std::string> output) {
  const auto document = read_document("output", TRY(std::move(output)));
  if (!document || document->kind != Value::Kind::kMap) return fail("printed something other than an ExecCredential");
  const Field root("its output", *document);
  if (TRY(root["apiVersion"].text()) != plugin.api_version) {
    return fail("did not answer in {}, which the kubeconfig asks for", plugin.api_version);
  }
  const Field status = root["status"];
  Credential credential;
  if (const std::string token = TRY(status["token"].text()); !token.empty())
    credential.authorization = "Bearer " + token;
  credential.certificate_pem = TRY(status["clientCertificateData"].text());
  credential.key_pem = TRY(status["clientKeyData"].text());
  if (credential.certificate_pem.empty() != credential.key_pem.empty())
    return fail("gave a certificate or a key, but not both");
  if (credential.authorization.empty() && credential.key_pem.empty())
    return fail("gave neither a token nor a certificate");
  if (const Field expiry = status["expirationTimestamp"]; expiry.is_set()) {
    credential.expiry = parse_time(TRY(expiry.text()));
    if (!credential.expiry) return expiry.error("not a time");
  }
  return credential;
}

}  // namespace

void Credentials::get(Done done) {
  if (current_ && (!current_->expiry || wall_clock() < *current_->expiry)) {
    done(current_);
    return;
  }
  waiting_.push_back(std::move(done));
  if (waiting_.size() > 1) return;
  if (!user_.exec) {
    deliver(from_kubeconfig(user_));
  } else if (const auto started = start_plugin(*user_.exec); !started) {
    deliver(tl::unexpected(started.error()));
  }
}

bool Credentials::forget(const Shared& refused) {
  if (current_ == refused) current_.reset();
  return user_.exec || !user_.token.file.empty() || !user_.certificate.file.empty();
}

Status Credentials::start_plugin(const ExecPlugin& plugin) {
  const std::string name = fmt::format("credential plugin {}", plugin.argv[0]);
  const bool is_interactive = plugin.interaction != ExecPlugin::Interaction::kNever && isatty(STDIN_FILENO) == 1;
  if (plugin.interaction == ExecPlugin::Interaction::kAlways && !is_interactive) {
    return fail("{}: needs a terminal (interactiveMode: Always), and standard input is not one", name);
  }
  Command command{plugin.argv, plugin.environment, is_interactive, kPluginTimeout};
  const std::string cluster = plugin.cluster_json.empty() ? "" : fmt::format(R"("cluster":{},)", plugin.cluster_json);
  command.environment.emplace_back(
      "KUBERNETES_EXEC_INFO",
      fmt::format(R"({{"kind":"ExecCredential","apiVersion":"{}","spec":{{{}"interactive":{}}}}})", plugin.api_version,
                  cluster, is_interactive));

  const auto started = plugin_.start(command, [this, name, &plugin](Result<std::string> output) {
    deliver(in_context(name, from_plugin_output(plugin, std::move(output))));
  });
  if (started) return {};
  std::string hint(trim(plugin.install_hint));
  std::ranges::replace(hint, '\n', ' ');
  return fail("{}: {}{}{}", name, started.error().message, hint.empty() ? "" : ". ", hint);
}

void Credentials::deliver(Result<Credential> credential) {
  current_ = credential ? std::make_shared<Credential>(std::move(*credential)) : nullptr;
  const auto result = credential ? Result<Shared>(current_) : tl::unexpected(credential.error());
  for (const Done& done : std::exchange(waiting_, {})) done(result);
}

}  // namespace inforce
