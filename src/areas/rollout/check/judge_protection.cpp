// Whether the next change of a template would start a canary.
#include <algorithm>

#include "areas/rollout/check/remarks.h"
#include "areas/rollout/checks.h"
#include "areas/rollout/install/install.h"
#include "areas/rollout/install/kruise.h"
#include "base/text.h"
#include "kube/runtime/elector.h"

namespace inforce::rollout {
namespace {

Evidence webhook_configuration() { return {Basis::kConfigured, "the webhook's configuration"}; }

void report_webhook(const Remarks& remarks, const std::string& fault, std::string_view kind) {
  remarks.add(kProtection, Conclusion::drift(webhook_configuration()), fault + "; a new template could go to every pod")
      .details.emplace_back(kWebhookDetail, kind);
}

// Returns whether it is called and fails closed, as far as can be told.
bool judge_webhooks(const Remarks& remarks, const std::vector<Webhook>& webhooks, const Workload& workload) {
  const auto& namespaces = remarks.cluster.guards.namespaces;
  const auto labels = namespaces.find(workload.meta.namespace_name);
  const bool has_labels = labels != namespaces.end() && labels->second;
  const auto namespace_labels = has_labels ? std::optional(*labels->second) : std::nullopt;
  std::string fault;
  for (const Webhook& webhook : webhooks) {
    fault = why_unguarded(webhook, namespace_labels, workload);
    if (!fault.empty()) continue;
    if (labels != namespaces.end() && !has_labels) {
      const std::string untold = "whether the webhook's namespaceSelector takes in its namespace can't be told";
      const ApiError& error = labels->second.error();
      if (error.is_forbidden()) {
        remarks.skip(kProtection, untold, "get namespaces");
      } else {
        remarks.add(kProtection, Conclusion::unknown(), fmt::format("{}: {}", untold, error.message));
      }
      return false;
    }
    if (webhook.match.conditions == 0) return true;
    remarks.add(kProtection, Conclusion::unknown(webhook_configuration()),
                fmt::format("webhook {} has matchConditions, which only the API server can evaluate", webhook.name));
    return false;
  }
  // A controller labels the Deployment a moment after the Rollout is made, so that takes a second look.
  if (!webhooks.empty() &&
      is_left_out_by_label(webhooks.back(), namespace_labels, workload.labels, kKruiseWorkloadLabel)) {
    remarks.add(kProtection, Conclusion::drift(webhook_configuration()),
                fault + "; a new template would go to every pod");
  } else {
    report_webhook(remarks, fault, "bypassed");
  }
  return false;
}

enum class Leader { kLeads, kNone, kUntold };

// Reports all but a controller that leads.
Leader judge_leader(const Remarks& remarks, const std::string& lease_name) {
  const auto& leases = remarks.cluster.guards.leases.at(lease_name);
  const Time now = remarks.cluster.time;
  if (!leases && !leases.error().is_forbidden()) {
    remarks.add(kProtection, Conclusion::unknown(),
                "whether its controller runs can't be told: " + leases.error().message);
    return Leader::kNone;
  }
  // Kruise and Argo can run with no election.
  if (!leases || (leases->empty() && lease_name != kLeaseName)) {
    remarks.skip(kProtection,
                 fmt::format("whether its controller runs can't be told: {}",
                             leases ? "it has no Lease" : "its Lease may not be read"),
                 leases ? "" : "list leases");
    return Leader::kUntold;
  }
  if (std::ranges::any_of(*leases, [&](const Value& lease) { return looks_held(lease, now); })) return Leader::kLeads;
  const Evidence evidence{Basis::kReported, "the controller's Lease"};
  const auto renewed = [](const Value& lease) { return parse_time(lease["spec"]["renewTime"].text); };
  const auto last = std::ranges::max_element(*leases, {}, renewed);
  if (last == leases->end() || !renewed(*last)) {
    remarks.add(kProtection, Conclusion::drift(evidence), "no controller leads: none has taken the Lease");
    return Leader::kNone;
  }
  // One that has stepped down leaves the next the rest of its term to take over.
  const std::chrono::seconds term(count_in((*last)["spec"]["leaseDurationSeconds"]));
  remarks.add(kProtection, Conclusion::pending({renewed(*last), term - std::chrono::seconds(1), now}, evidence),
              fmt::format("no controller leads: the Lease {}/{} was last renewed at {}",
                          ObjectMeta::of(*last).namespace_name, name_of(*last), format_time(*renewed(*last))));
  return Leader::kNone;
}

void conclude(const Remarks& remarks, Kind kind, bool is_guarded, bool lacked_a_canary, Evidence evidence) {
  if (lacked_a_canary) {
    remarks.add(kProtection, Conclusion::warning({Basis::kReported, "the Rollout's status, and the ReplicaSets"}),
                std::string(kNoCanaryMessage));
  } else if (is_guarded) {
    remarks.add(kProtection, Conclusion::in_force(std::move(evidence)),
                fmt::format("the webhook guards its {}", name_of(kind)));
  }
}

void report_status(const Remarks& remarks, const std::string& message) {
  remarks.add(kProtection, Conclusion::drift({Basis::kReported, "the Rollout's status"}),
              "it is not in force: " + message);
}

bool is_guarded_by_inforce(const Remarks& remarks, const Rollout& rollout, const Workload& workload) {
  const auto& configuration = remarks.cluster.guards.webhook;
  if (!configuration && !configuration.error().is_not_found()) {
    remarks.add(kProtection, Conclusion::unknown(), configuration.error().message);
    return false;
  }
  const auto webhook = configuration ? workloads_webhook(*configuration) : std::nullopt;
  if (!webhook) {
    report_webhook(remarks,
                   fmt::format("mutatingwebhookconfiguration/inforce {}, and only a running controller puts that back",
                               configuration ? "has no webhook for Deployments" : "is gone"),
                   "missing");
    return false;
  }
  const std::size_t said = remarks.out.findings.size();
  const bool is_called = workload.is_managed && judge_webhooks(remarks, {*webhook}, workload);
  if (remarks.out.findings.size() > said) return false;
  if (judge_leader(remarks, kLeaseName) == Leader::kNone) return false;
  const RolloutStatus& status = rollout.status;
  if (status.phase == Phase::kInitial || status.phase == Phase::kDisabled) {
    report_status(remarks, status.message);
  } else if (!workload.is_managed) {
    report_status(remarks, fmt::format("its {} lacks the label {}", name_of(workload.kind), kManagedLabel));
  } else if (status.protected_uid != workload.meta.uid) {
    report_status(remarks, fmt::format("the webhook has not been seen to act on this {}", name_of(workload.kind)));
  } else {
    return is_called;
  }
  return false;
}

bool is_guarded_by_kruise(const Remarks& remarks, const Rollout& rollout, const Workload& workload) {
  const Phase phase = rollout.status.phase;
  if (phase != Phase::kHealthy && phase != Phase::kProgressing) {
    report_status(remarks, fmt::format("Kruise says {}: {}", name_of(phase), rollout.status.message));
    return false;
  }
  if (phase == Phase::kHealthy && workload.is_held_by_kruise) {
    report_status(remarks, "its Deployment is held for a release that it is not carrying out");
    return false;
  }
  if (judge_leader(remarks, kKruiseLeaseName) == Leader::kNone) return false;
  // The pause that holds this release keeps a further template from the pods, whatever has become of the webhook.
  if (phase == Phase::kProgressing && workload.is_paused && !workload.is_held_by_kruise) {
    remarks.skip(kProtection, "its Deployment is paused without Kruise's marks, so the webhook is not judged");
    return false;
  }
  const auto& webhooks = remarks.cluster.guards.kruise_webhooks;
  if (!webhooks && webhooks.error().is_forbidden()) {
    remarks.skip(kProtection, "Kruise's webhook may not be read", "list mutatingwebhookconfigurations");
    return false;
  }
  if (!webhooks) {
    remarks.add(kProtection, Conclusion::unknown(), webhooks.error().message);
    return false;
  }
  if (webhooks->empty()) report_webhook(remarks, "Kruise has no webhook for Deployments", "missing");
  if (webhooks->empty() || !judge_webhooks(remarks, *webhooks, workload)) return false;
  if (phase == Phase::kProgressing || !workload.has_rollout_id) return true;
  remarks.add(kProtection, Conclusion::warning({Basis::kConfigured, "the Deployment's annotations"}),
              fmt::format("its Deployment has {}, so a new template goes to every pod unless that id changes with it",
                          kKruiseRolloutId));
  return false;
}

}  // namespace

void judge_protection_under_inforce(const Remarks& remarks, const Rollout& rollout, const Workload& workload,
                                    bool lacked_a_canary) {
  conclude(remarks, workload.kind, is_guarded_by_inforce(remarks, rollout, workload), lacked_a_canary,
           {Basis::kReported, "the controller's dry run, and the webhook's configuration"});
}

void judge_protection_under_kruise(const Remarks& remarks, const Rollout& rollout, const Workload& workload,
                                   bool lacked_a_canary) {
  conclude(remarks, workload.kind, is_guarded_by_kruise(remarks, rollout, workload), lacked_a_canary,
           webhook_configuration());
}

void judge_helm_hook(const Remarks& remarks, const Workload& workload) {
  const auto& accounts = remarks.cluster.hook_accounts;
  if (workload.helm_release.empty() || !accounts) return;
  if (!*accounts) {
    const ApiError& error = accounts->error();
    return remarks.skip(kHelmHook, error.is_forbidden() ? "ServiceAccounts may not be read" : error.message,
                        error.is_forbidden() ? "list serviceaccounts" : "");
  }
  const bool has_it = std::ranges::any_of(**accounts, [&](const Value& account) {
    const Value& metadata = account["metadata"];
    return metadata["namespace"].text == workload.meta.namespace_name &&
           metadata["labels"][kHookLabel].text == remarks.object.name &&
           metadata["annotations"][kHelmRelease].text == workload.helm_release;
  });
  const Evidence evidence{Basis::kConfigured, "the ServiceAccounts of its Helm release"};
  remarks.add(
      kHelmHook, has_it ? Conclusion::in_force(evidence) : Conclusion::warning(evidence),
      has_it ? "its Helm release has the hook"
             : fmt::format("Helm release {} lacks inforce's hook, so an upgrade succeeds before its canary has run, "
                           "and --atomic rolls nothing back; see docs/guides/helm.md",
                           quote(workload.helm_release)));
}

void judge_leader_of_kruise(const Remarks& remarks) { judge_leader(remarks, kKruiseLeaseName); }

// Argo's Rollout holds the template itself, so only its controller can take that to the pods.
void judge_protection_under_argo(const Remarks& remarks, const Value& rollout) {
  if (judge_leader(remarks, argo_lease_name(rollout)) == Leader::kLeads)
    remarks.add(kProtection, Conclusion::in_force(Basis::kReported, "the controller's Lease"), "its controller leads");
}

}  // namespace inforce::rollout
