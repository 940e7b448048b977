// What stands between a new template and every pod: a webhook that is called, and a controller that leads.
#pragma once

#include <map>

#include "client/client.h"
#include "client/matching.h"

namespace inforce::rollout {

inline constexpr const char* kArgoLeaseName = "argo-rollouts-controller-lock";

enum class Runner { kInforce, kKruise };

struct Guards {
  ApiResult<Node> webhook;                                     // our configuration
  ApiResult<std::vector<Webhook>> kruise_webhooks;             // those for Deployments
  std::map<std::string, ApiResult<Labels>> namespaces;         // where a webhook selects by them
  std::map<std::string, ApiResult<std::vector<Node>>> leases;  // by name

  // Who runs a Rollout of Kruise's kind.
  [[nodiscard]] Runner runner_of(const Node& rollout) const;
};

// Reads only what these Rollouts need. `rollouts` are of Kruise's kind.
Guards read_guards(Client& client, const std::vector<Node>& rollouts, const std::vector<Node>& argo_rollouts);

// Each instance of Argo's controller has its own, from 1.10.
std::string argo_lease_name(const Node& rollout);

// Of our configuration. No I/O.
std::optional<Webhook> deployments_webhook(const Node& configuration);

// Why an update of a Deployment with those labels could get by the webhook, or "". No I/O.
std::string why_unguarded(const Webhook& webhook, const std::optional<Labels>& namespace_labels, const Labels& labels);

}  // namespace inforce::rollout
