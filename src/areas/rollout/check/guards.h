// What stands between a new template and every pod: a webhook that is called, and a controller that leads.
#pragma once

#include <map>

#include "areas/rollout/api/objects.h"
#include "kube/client/client.h"
#include "kube/client/matching.h"

namespace inforce::rollout {

inline constexpr const char* kArgoLeaseName = "argo-rollouts-controller-lock";

enum class Runner { kInforce, kKruise };

struct Guards {
  ApiResult<Value> webhook;                                     // our configuration
  ApiResult<std::vector<Webhook>> kruise_webhooks;              // those for Deployments
  std::map<std::string, ApiResult<Labels>> namespaces;          // where a webhook selects by them
  std::map<std::string, ApiResult<std::vector<Value>>> leases;  // by name

  // Who runs a Rollout of Kruise's kind.
  [[nodiscard]] Runner runner_of(const Value& rollout) const;
};

// Reads only what these Rollouts need. `rollouts` are of Kruise's kind.
Guards read_guards(Client& client, const std::vector<Value>& rollouts, const std::vector<Value>& argo_rollouts);

// Each instance of Argo's controller has its own, from 1.10.
std::string argo_lease_name(const Value& rollout);

// Of our configuration. No I/O.
std::optional<Webhook> workloads_webhook(const Value& configuration);

// Why an update of the workload could get by the webhook, or "". No I/O.
std::string why_unguarded(const Webhook& webhook, const std::optional<Labels>& namespace_labels,
                          const Workload& workload);
// Whether only the webhook's objectSelector leaves the Deployment out, and that selector asks about the label `key`.
bool is_left_out_by_label(const Webhook& webhook, const std::optional<Labels>& namespace_labels, const Labels& labels,
                          std::string_view key);

}  // namespace inforce::rollout
