// Which proxy a server is reached through. These are Go's rules, and so kubectl's; curl's own differ.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "kube/config/config.h"

namespace inforce {

Result<Url> parse_proxy_url(const std::string& text);

// From HTTPS_PROXY or HTTP_PROXY, and NO_PROXY.
Result<std::optional<Url>> proxy_from_environment(const Url& server);

// Another address of the same cluster, with the same trust and the proxy that is right for it.
Result<Endpoint> at_address(Endpoint endpoint, Url server);

// `no_proxy` lists domains, addresses and CIDR ranges. Loopback always bypasses.
bool bypasses_proxy(const Url& server, std::string_view no_proxy);

}  // namespace inforce
