// The Service behind a webhook.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "areas/admission/rules/rules.h"
#include "kube/client/client.h"

namespace inforce::admission {

struct Backend {
  struct Port {
    std::string number;
    std::size_t ready = 0;
  };

  bool exists = false;
  bool is_external = false;  // an ExternalName, which has no endpoints
  bool is_headless = false;
  std::vector<Port> ports;
  std::optional<Labels> pod_labels;  // none if it selects no pods
};

ApiResult<Backend> read_backend(Client& client, const ServiceName& service);

// Why no call of this webhook can succeed, or "". No I/O.
std::string why_it_is_down(const Backend& backend, const Webhook& webhook);

}  // namespace inforce::admission
