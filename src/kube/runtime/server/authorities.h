// The certificate authorities that a webhook's replicas share through a Secret, and their rotation.
#pragma once

#include <string>

#include "kube/client/client.h"
#include "kube/runtime/server/certificates.h"

namespace inforce {

struct Authorities {
  KeyPair signer;
  std::string bundle;  // the signer's certificate, and any that comes before or after it
};

// The next authority joins the bundle when the last has a third of its life left, and signs when that has a sixth, by
// which time every API server trusts it. Writes the Secret only to add or drop one.
ApiResult<Authorities> keep_authorities(Client& client, const std::string& namespace_name,
                                        const std::string& secret_name, std::chrono::seconds lifetime);

}  // namespace inforce
