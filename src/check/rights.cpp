#include "check/rights.h"

#include <algorithm>
#include <functional>

#include "base/text.h"
#include "gc/distribution.h"
#include "gc/kinds.h"
#include "rollout/guards.h"
#include "rollout/install.h"
#include "rollout/kruise.h"

namespace inforce {
namespace {

using Verbs = std::vector<std::string>;

constexpr const char* kMutating = "mutatingwebhookconfigurations.admissionregistration.k8s.io";
constexpr const char* kValidating = "validatingwebhookconfigurations.admissionregistration.k8s.io";
constexpr const char* kPolicies = "validatingadmissionpolicies.admissionregistration.k8s.io";
constexpr const char* kBindings = "validatingadmissionpolicybindings.admissionregistration.k8s.io";
constexpr const char* kDefinitions = "customresourcedefinitions.apiextensions.k8s.io";
constexpr const char* kLeases = "leases.coordination.k8s.io";
constexpr const char* kSlices = "endpointslices.discovery.k8s.io";
constexpr const char* kRollouts = "rollouts.rollouts.kruise.io";
constexpr const char* kRolloutStatus = "rollouts/status.rollouts.kruise.io";
constexpr const char* kDeployments = "deployments.apps";
constexpr const char* kReplicaSets = "replicasets.apps";

// With no cluster to ask, a name must be the plural, and have its group unless that is plain.
Result<std::string> full_name(const std::string& given) {
  std::string name = lowercase(given);
  const bool is_plain =
      !name.empty() && std::ranges::all_of(name, [](char c) { return is_alphanumeric(c) || c == '.' || c == '-'; });
  if (is_plain &&
      (contains(name, ".") ||
       is_among(name, {"pods", "configmaps", "secrets", "services", "serviceaccounts", "persistentvolumeclaims",
                       "persistentvolumes", "namespaces", "nodes", "resourcequotas", "limitranges"})))
    return name;
  for (const char* group : {".batch", ".tekton.dev", ".argoproj.io"}) {
    if (gc::known_kind(name + group) != nullptr) return name + group;
  }
  return fail("give {} as a plural with its group, such as deployments.apps", quote(given));
}

class Needs {
 public:
  explicit Needs(const RightsQuery& query) : query_(query), scope_(query.namespace_name) {}

  std::vector<Right> rights;
  Status outcome;

  void nothing() {}

  void limits_check() {
    rights.push_back({{"get", "list"}, "pods", scope_});
    rights.push_back({{"get"}, "namespaces", scope_});
    rights.push_back({{"get"}, "nodes"});
    kubelets();
  }

  void limits_repair() {
    limits_check();
    rights.push_back({{"create"}, "events", scope_});
  }

  void limits_resize() {
    rights.push_back({{"get"}, "pods", scope_});
    rights.push_back({{"patch"}, query_.resizes_by_patch ? "pods" : "pods/resize", scope_});
    kubelets();
  }

  void agent() {
    rights.push_back({{"get", "list", "watch"}, "pods"});
    rights.push_back({{"get"}, "nodes"});
    rights.push_back({{"create"}, "events"});
  }

  void admission_check() {
    for (const char* resource : {kMutating, kValidating, kPolicies, kBindings, "namespaces", "pods"})
      rights.push_back({{"list"}, resource});
    if (!query_.resources.empty()) rights.push_back({{"get"}, kDefinitions});
    rights.push_back({{"get"}, "namespaces", scope_});
    rights.push_back({{"get"}, "/metrics"});
    backends_and_parameters();
  }

  void admission_audit() {
    if (query_.audited.empty()) outcome = fail("name a resource to audit, such as pods");
    one_audit();
    on_each(query_.audited, {"watch"}, scope_);
  }

  void admission_wait() {
    if (query_.resources.empty()) outcome = fail("give --resource with the witness's resource, such as pods");
    for (const char* resource : {kMutating, kValidating, kPolicies, kBindings})
      rights.push_back({{"create", "delete", "get", "list"}, resource});
    rights.push_back({{"patch"}, kPolicies});
    rights.push_back({{"list"}, kLeases, "kube-system"});
    rights.push_back({{"list"}, kSlices, "default"});
    for (const char* path : {"/metrics", "/metrics/slis", "/debug/api_priority_and_fairness/dump_requests"})
      rights.push_back({{"get"}, path});
    on_each(query_.resources, {"create"}, scope_);
    dry_runs_of(query_.resources);
  }

  void admission_apply() {
    admission_wait();
    for (const char* resource : {kMutating, kValidating, kBindings}) rights.push_back({{"patch"}, resource});
  }

  void rollout_check() {
    for (const char* resource : {kRollouts, "rollouts.argoproj.io", kDeployments, kReplicaSets})
      rights.push_back({{"list"}, resource, scope_});
    rollout_guards();
    rights.push_back({{"list"}, kLeases, "", rollout::kArgoLeaseName});
  }

  void rollout_status() {
    one_rollout();
    rollout_guards();
  }

  void one_rollout() {
    for (const char* resource : {kRollouts, kDeployments}) rights.push_back({{"get"}, resource, scope_});
    rights.push_back({{"list"}, kReplicaSets, scope_});
    our_webhook({"get"});
  }

  void rollout_decide() {
    one_rollout();
    rights.push_back({{"patch"}, kRolloutStatus, scope_});
  }

  void rollout_pause() {
    one_rollout();
    rights.push_back({{"patch"}, kRollouts, scope_});
  }

  void rollout_takeover() {
    looking_for_kruise({"delete", "get"});
    rights.push_back({{"get", "update"}, kDefinitions, "", kRollouts});
    rights.push_back({{"patch"}, "customresourcedefinitions/status.apiextensions.k8s.io", "", kRollouts});
    rights.push_back({{"list"}, kRollouts});
    rights.push_back({{"patch"}, kRolloutStatus});
    rights.push_back({{"create"}, kMutating});
  }

  void rollout_uninstall() {
    for (const char* resource : {kRollouts, kDeployments}) rights.push_back({{"list", "patch"}, resource});
    rights.push_back({{"list", "patch"}, kReplicaSets});
    our_webhook({"delete", "get"});
    rights.push_back({{"delete", "get"}, kLeases, scope_, rollout::kLeaseName});
    rights.push_back({{"delete"}, "secrets", scope_, rollout::kSecretName});
  }

  void controller() {
    if (scope_.empty()) outcome = fail("give -n with the controller's namespace");
    looking_for_kruise({"get"});
    rights.push_back({{"list", "patch", "watch"}, kRollouts});
    rights.push_back({{"patch"}, kRolloutStatus});
    rights.push_back({{"get", "patch", "watch"}, kDeployments});
    rights.push_back({{"create", "delete", "list", "patch", "watch"}, kReplicaSets});
    // The first is for blockOwnerDeletion, on clusters that enforce the right to set it.
    for (const char* resource : {"deployments/finalizers.apps", "replicasets/scale.apps"})
      rights.push_back({{"update"}, resource});
    rights.push_back({{"create"}, "events"});
    // RBAC can't hold a creation to one name.
    for (const auto& [resource, home, name] : {std::tuple(kMutating, std::string(), "inforce"),
                                               {kDefinitions, "", kRollouts},
                                               {kLeases, scope_, rollout::kLeaseName},
                                               {"secrets", scope_, rollout::kSecretName}}) {
      rights.push_back({{"create"}, resource, home});
      rights.push_back({{"get", "update"}, resource, home, name});
    }
    rights.push_back({{"patch"}, kLeases, scope_, rollout::kLeaseName});
    our_webhook({"list", "watch"});
    rights.push_back({{"list", "watch"}, "namespaces"});
    rights.push_back({{"list"}, "pods"});
  }

  void gc_plan() { retention({"list"}); }
  void gc_run() { retention({"delete", "list"}); }

  void gc_distribution() {
    for (const char* resource : gc::kCountedResources) rights.push_back({{"list"}, resource});
    for (const gc::Rule& rule : query_.policy ? query_.policy->rules : std::vector<gc::Rule>())
      on_each({rule.resource}, {"list"}, "");
  }

  void check() {
    limits_check();
    admission_check();
    rollout_check();
    if (!query_.audited.empty()) one_audit();
  }

 private:
  void backends_and_parameters() {
    rights.push_back({{"list"}, kSlices});
    for (const char* resource : {"services", "endpoints"}) rights.push_back({{"get"}, resource});
    on_each(query_.resources, {"get", "list"}, "");
  }

  void one_audit() {
    on_each(query_.audited, {"create", "list"}, scope_);
    for (const char* resource : {kMutating, kValidating, kPolicies, kBindings}) rights.push_back({{"list"}, resource});
    for (const char* resource : {kPolicies, kBindings, "/metrics"}) rights.push_back({{"get"}, resource});
    backends_and_parameters();
    dry_runs_of(query_.audited);
  }

  void kubelets() {
    if (!query_.is_on_the_node) rights.push_back({{"get"}, "nodes/proxy"});
  }

  void our_webhook(const Verbs& verbs) { rights.push_back({verbs, kMutating, "", "inforce"}); }

  void rollout_guards() {
    our_webhook({"get"});
    rights.push_back({{"list"}, kMutating});
    rights.push_back({{"get"}, "namespaces", scope_});
    for (const char* name : {rollout::kLeaseName, rollout::kKruiseLeaseName})
      rights.push_back({{"list"}, kLeases, "", name});
  }

  void looking_for_kruise(const Verbs& verbs) {
    for (const char* resource : {kDeployments, kLeases}) rights.push_back({{"list"}, resource});
    rights.push_back({verbs, kMutating, "", "kruise-rollout-mutating-webhook-configuration"});
    rights.push_back({verbs, kValidating, "", "kruise-rollout-validating-webhook-configuration"});
  }

  void dry_runs_of(const std::vector<std::string>& names) {
    rights.push_back({{"get"}, "namespaces", scope_});
    if (std::ranges::any_of(names, [](const std::string& name) { return contains(full_name(name).value_or(""), "."); }))
      rights.push_back({{"get"}, "apiservices.apiregistration.k8s.io"});
  }

  void on_each(const std::vector<std::string>& names, const Verbs& verbs, const std::string& home) {
    for (const std::string& name : names) {
      const auto resource = full_name(name);
      if (!resource) outcome = tl::unexpected(resource.error());
      rights.push_back({verbs, resource.value_or(""), home});
    }
  }

  void retention(const Verbs& verbs) {
    if (!query_.policy) {
      outcome = fail("give --policy, as its rules say what is read and deleted");
      return;
    }
    rights.push_back({{"get"}, "namespaces", "", "kube-system"});
    for (const gc::Rule& rule : query_.policy->rules) {
      if (rule.namespaces.empty()) rights.push_back({{"list"}, "namespaces"});
      const gc::KnownKind* kind = gc::known_kind(full_name(rule.resource).value_or(""));
      for (const std::string& home : rule.namespaces.empty() ? std::vector<std::string>{""} : rule.namespaces) {
        if (!home.empty()) rights.push_back({{"get"}, "namespaces", "", home});
        on_each({rule.resource}, verbs, home);
        for (const std::string related : gc::kRelatedResources) {
          if (related != "secrets" || (kind != nullptr && kind->owns_secrets)) on_each({related}, {"list"}, home);
        }
      }
    }
  }

  const RightsQuery& query_;
  const std::string& scope_;
};

using Entry = std::pair<std::string_view, void (Needs::*)()>;
constexpr std::array kCommands{
    Entry{"check", &Needs::check},
    Entry{"limits check", &Needs::limits_check},
    Entry{"limits capture", &Needs::limits_check},
    Entry{"limits repair", &Needs::limits_repair},
    Entry{"limits resize", &Needs::limits_resize},
    Entry{"agent", &Needs::agent},
    Entry{"admission check", &Needs::admission_check},
    Entry{"admission audit", &Needs::admission_audit},
    Entry{"admission wait", &Needs::admission_wait},
    Entry{"admission apply", &Needs::admission_apply},
    Entry{"rollout check", &Needs::rollout_check},
    Entry{"rollout status", &Needs::rollout_status},
    Entry{"rollout approve", &Needs::rollout_decide},
    Entry{"rollout abort", &Needs::rollout_decide},
    Entry{"rollout pause", &Needs::rollout_pause},
    Entry{"rollout resume", &Needs::rollout_pause},
    Entry{"rollout simulate", &Needs::nothing},
    Entry{"rollout takeover", &Needs::rollout_takeover},
    Entry{"rollout uninstall", &Needs::rollout_uninstall},
    Entry{"controller", &Needs::controller},
    Entry{"gc retention plan", &Needs::gc_plan},
    Entry{"gc plan", &Needs::gc_plan},
    Entry{"gc run", &Needs::gc_run},
    Entry{"gc status", &Needs::nothing},
    Entry{"gc policy status", &Needs::nothing},
    Entry{"gc policy install", &Needs::gc_run},
    Entry{"gc policy uninstall", &Needs::nothing},
    Entry{"gc memory-distribution", &Needs::gc_distribution},
    Entry{"explain", &Needs::nothing},
};

}  // namespace

std::vector<std::string> commands_with_rights() {
  std::vector<std::string> names;
  names.reserve(kCommands.size());
  for (const Entry& entry : kCommands) names.emplace_back(entry.first);
  return names;
}

Result<std::vector<Right>> rights_for(const std::string& command, const RightsQuery& query) {
  const auto* entry = std::ranges::find(kCommands, command, &Entry::first);
  if (entry == kCommands.end()) return fail("expected a command, such as `limits check`, found {}", quote(command));
  Needs needs(query);
  std::function<void(Needs&)>(entry->second)(needs);
  TRY(needs.outcome);
  return std::move(needs.rights);
}

}  // namespace inforce
