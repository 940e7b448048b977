#include "kube/config/proxy.h"

#include <arpa/inet.h>

#include <algorithm>
#include <array>

#include "base/text.h"

namespace inforce {
namespace {

struct Address {
  std::array<unsigned char, 16> bytes{};
  int bits = 0;
};

std::optional<Address> parse_address(std::string_view text) {
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  const bool is_v6 = text.find(':') != std::string_view::npos;
  Address address{.bits = is_v6 ? 128 : 32};
  if (inet_pton(is_v6 ? AF_INET6 : AF_INET, std::string(text).c_str(), address.bytes.data()) != 1) return std::nullopt;
  return address;
}

// `range` is a CIDR range or one address.
bool is_in(const std::optional<Address>& address, std::string_view range) {
  const auto slash = range.find('/');
  const auto base = parse_address(range.substr(0, slash));
  if (!address || !base || address->bits != base->bits) return false;
  const auto bits = slash == std::string_view::npos ? base->bits : parse_integer(range.substr(slash + 1)).value_or(-1);
  if (bits < 0 || bits > base->bits) return false;
  for (int bit = 0; bit < bits; ++bit) {
    if (((address->bytes.at(bit / 8) ^ base->bytes.at(bit / 8)) & 0x80 >> bit % 8) != 0) return false;
  }
  return true;
}

bool matches(const Url& server, std::string_view entry) {
  const auto address = parse_address(server.host);
  if (entry == "*" || is_in(address, entry)) return true;
  if (const auto colon = entry.rfind(':'); colon != std::string_view::npos) {
    if (entry.substr(colon + 1) != server.port) return false;
    entry = entry.substr(0, colon);
  }
  if (address) return is_in(address, entry);
  if (entry.starts_with("*.")) entry.remove_prefix(1);
  const std::string host = lowercase(server.host);
  if (entry.starts_with('.')) return host.ends_with(entry);
  return !entry.empty() && (host == entry || host.ends_with(fmt::format(".{}", entry)));
}

std::string either_case(const char* name) {
  const std::string upper = environment(name);
  return upper.empty() ? environment(lowercase(name).c_str()) : upper;
}

}  // namespace

Result<Url> parse_proxy_url(const std::string& text) {
  Url url = TRY(Url::parse(text, "http"));
  if (url.scheme == "socks5") url.scheme = "socks5h";  // Go lets the proxy resolve names, and curl calls that socks5h
  if (url.scheme != "http" && url.scheme != "https" && url.scheme != "socks5h") {
    return fail("a proxy must be http, https or socks5");
  }
  return url;
}

Result<std::optional<Url>> proxy_from_environment(const Url& server) {
  const char* name = server.scheme == "https" ? "HTTPS_PROXY" : "HTTP_PROXY";
  const std::string proxy = either_case(name);
  if (proxy.empty() || bypasses_proxy(server, either_case("NO_PROXY"))) return std::optional<Url>();
  return std::optional(TRY(in_context(name, parse_proxy_url(proxy))));
}

Result<Endpoint> at_address(Endpoint endpoint, Url server) {
  endpoint.server = std::move(server);
  if (!endpoint.proxy_is_named) endpoint.proxy = TRY(proxy_from_environment(endpoint.server));
  return endpoint;
}

bool bypasses_proxy(const Url& server, std::string_view no_proxy) {
  const auto address = parse_address(server.host);
  if (server.host == "localhost" || is_in(address, "127.0.0.0/8") || is_in(address, "::1")) return true;
  return std::ranges::any_of(split(no_proxy, ','),
                             [&](std::string_view entry) { return matches(server, lowercase(trim(entry))); });
}

}  // namespace inforce
