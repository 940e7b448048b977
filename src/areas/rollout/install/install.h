// The controller's own objects in a cluster, and its webhook configuration.
#pragma once

#include <optional>
#include <string>

#include "base/document/document.h"
#include "kube/client/client.h"

namespace inforce::rollout {

inline constexpr const char* kWebhookName = "inforce";
inline constexpr const char* kLeaseName = "inforce-controller";
inline constexpr const char* kSecretName = "inforce-webhook";
// On a CRD that Helm still counts as Kruise's, it has our webhook refuse the deletion.
inline constexpr std::string_view kTakenOverLabel = "inforce.dev/taken-over";

ApiResult<Value> get_webhook_configuration(Client& client);

struct Registration {
  std::string namespace_name;
  std::optional<Url> url;  // else the Service
  std::string service;

  [[nodiscard]] std::string host() const;
  // How an API server reaches that path of ours.
  [[nodiscard]] Value client_config(const std::string& path, const std::string& ca_bundle) const;
};

// The namespace of the controller that registered it, or "".
std::string controller_namespace_in(const Value& webhook_configuration);

// Fails if the webhook belongs to a controller that runs in another namespace, and so under another Lease.
Status check_no_twin_runs(Client& client, const Registration& registration);
// Until a controller registers its own, a webhook with no backend refuses the deletion of a CRD that was taken over.
Status guard_crd(Client& client);
// Writes only if the stored configuration differs. Returns whether it did. An older server drops part of what it is
// sent, so `last_write` remembers what came of that.
ApiResult<bool> register_webhook(Client& client, const Registration& registration, const std::string& ca_bundle,
                                 std::string& last_write);

}  // namespace inforce::rollout
