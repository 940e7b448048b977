#include "kube/runtime/server/authorities.h"

#include <algorithm>

#include "base/text.h"
#include "kube/client/objects.h"

namespace inforce {
namespace {

// It holds the format's version, and sets our Secret apart from one of the same name.
constexpr std::string_view kSecretType = "inforce.dev/authorities-v1";
constexpr int kMostConflicts = 3;

std::vector<KeyPair> live_authorities(const Value& secret, Time now) {
  std::vector<KeyPair> all;
  const auto text = [&](const std::string& key) { return base64_decode(secret["data"][key].text).value_or(""); };
  for (std::size_t index = 0; index < secret["data"].children.size() / 2; ++index) {
    auto pair = read_key_pair(text(fmt::format("{}.crt", index)), text(fmt::format("{}.key", index)));
    if (pair && pair->expiry > now) all.push_back(std::move(*pair));
  }
  return all;
}

ApiResult<std::vector<KeyPair>> read_and_renew(Client& client, const Collection& secrets, const std::string& name,
                                               std::chrono::seconds lifetime) {
  const auto stored = fetch_object(client, secrets.get(name));
  if (!stored && !stored.error().is_not_found()) return tl::unexpected(stored.error());
  Value secret = stored.value_or(Value{});
  if (stored && secret["type"].text != kSecretType)
    return tl::unexpected(
        ApiError{{fmt::format("the Secret {} is someone else's: its type is not {}", name, kSecretType)}});
  const Time now = client.now();
  std::vector<KeyPair> all = live_authorities(secret, now);
  const bool needs_another = all.empty() || all.back().expiry < now + lifetime / 3;
  if (!needs_another && 2 * all.size() == secret["data"].children.size()) return all;

  if (needs_another) all.push_back(TRY(as_api_result(make_authority(now, lifetime))));
  secret.ensure("metadata").set("name", name);
  secret.set("type", std::string(kSecretType));
  secret.erase("data");
  for (std::size_t index = 0; index < all.size(); ++index) {
    secret.ensure("data").set(fmt::format("{}.crt", index), base64_encode(all[index].certificate));
    secret.ensure("data").set(fmt::format("{}.key", index), base64_encode(all[index].key));
  }
  TRY(client.fetch(secrets.create_or_replace(stored.has_value(), name, to_json(secret))));
  return all;
}

}  // namespace

ApiResult<Authorities> keep_authorities(Client& client, const std::string& namespace_name,
                                        const std::string& secret_name, std::chrono::seconds lifetime) {
  const Collection secrets(resources::kSecrets, namespace_name);
  auto renewed = read_and_renew(client, secrets, secret_name, lifetime);
  for (int tries = 1; !renewed && renewed.error().is_conflict() && tries < kMostConflicts; ++tries)
    renewed = read_and_renew(client, secrets, secret_name, lifetime);
  const std::vector<KeyPair> all = TRY(std::move(renewed));
  const auto signer =
      std::ranges::find_if(all, [&](const KeyPair& pair) { return pair.expiry > client.now() + lifetime / 6; });
  Authorities authorities{signer != all.end() ? *signer : all.back()};
  for (const KeyPair& pair : all) authorities.bundle += pair.certificate;
  return authorities;
}

}  // namespace inforce
