#include "areas/admission/checks.h"

#include <array>

namespace inforce::admission {

std::span<const Check> checks() {
  static constexpr std::array<Check, 17> kChecks{{
      {kBypassed, Basis::kMeasured, "No stored object would be denied today, nor any workload's next pod.",
       "Anything of rules on updates, or of ephemeral containers.",
       "`inforce admission audit` sends each stored object again, as a dry-run create. If a webhook, a policy, Pod "
       "Security or a limit range denies it, or a quota has no room for it alone, that is drift: it got past the rule. "
       "It is a warning if the object is more than a minute older than the rule's last change.\n"
       "It also sends a pod from each workload's template. A denial is drift, since a pod that ends would not be "
       "replaced.\n"
       "Unknown: the dry run was refused before the rules had judged it, or a webhook or a policy failed open "
       "meanwhile. Rules can depend on who asks, so each finding names the user that the audit ran as.",
       Priority::kRuleBypassed},
      {kUnmutated, Basis::kMeasured, "No mutating webhook or policy would change a stored object today.",
       "That an injected sidecar is the newest, or anything of the fields that the server itself sets, such as "
       "imagePullSecrets.",
       "`inforce admission audit` compares what a dry run gives with what is stored. Drift: a rule would add, remove "
       "or change a field, so the object has missed it, as a pod with no sidecar has. It is a warning if the object is "
       "more than a minute older than the last change of the rules that match it.\n"
       "It is quiet about defaults, about values that differ from one call to the next, and about what admission has "
       "put there itself. Not checked: the dry run is refused, as by a full quota, and so shows no object.",
       Priority::kRuleBypassed},
      {kBackend, Basis::kReported, "A webhook's Service has a ready endpoint on the port that is called.",
       "That the API server can reach it; admission/calls does.",
       "Drift: the Service or its port is missing, or no endpoint is ready. Under failurePolicy: Ignore every request "
       "then passes unchecked, and under Fail every one is refused. Warning: the Service is headless.\n"
       "A backend that is given by URL or by an ExternalName Service can't be seen from the cluster's objects, and is "
       "left to admission/calls."},
      {kCalls, Basis::kMeasured, "The API server gets answers from a webhook, and no call of it has failed.",
       "Anything of the other API servers, or of a change to the webhook that no call has met yet.",
       "Goes by the API server's own counters, for backends by URL too. Drift: failures rose between two reads of one "
       "server, 3 s apart. Warning: calls have failed since that server started, but none just now. The same goes for "
       "the errors of a policy under failurePolicy: Ignore.\n"
       "Not checked: the right `get /metrics` is missing; this server has not called the webhook yet; two "
       "configurations have a webhook of that name, which the server counts as one; or it fails open on a server "
       "before "
       "1.24."},
      {kCaBundle, Basis::kConfigured,
       "A webhook's caBundle holds a certificate that is valid, and will be for 14 days.",
       "That it signed the backend's certificate; admission/calls does.",
       "Drift: the bundle is missing, holds no certificate, or holds none that is valid now, so no call can succeed. "
       "Warning: the last one expires within 14 days. Pending: the configuration is under 5 minutes old, and an "
       "annotation asks an injector for the bundle.\n"
       "With no bundle the API server trusts its system's roots. That is fine for a URL with a public name, and a "
       "warning for one with an address or a local name."},
      {kSubresources, Basis::kConfigured, "A rule on pods covers pods/ephemeralcontainers and pods/resize too.",
       "That the rule looks at what those requests change.",
       "A warning. `kubectl debug` adds a container and a resize changes resources through these subresources, and a "
       "rule on `pods` or on `*` is not asked about either. Only those that the cluster serves count. A mutating "
       "webhook that acts only on CREATE, as an injector does, is left out."},
      {kResources, Basis::kConfigured, "The resources that a rule names exist.",
       "That they are the ones that were meant.",
       "A warning: the cluster serves no such resource in the groups, versions and scope that the rule gives. The "
       "usual causes are a singular name, the wrong group, a version that was removed, and a CRD that is not "
       "installed. A configuration that holds no webhook is a warning too, and so is a binding whose rules miss its "
       "policy's. A subresource that doesn't exist is let be while the rest of its rule matches something."},
      {kSelector, Basis::kConfigured, "A rule's selectors can match something.",
       "That any object has such labels, or that matchConditions ever hold.",
       "A warning: a namespaceSelector matches no namespace, or a selector contradicts itself. Webhooks that share a "
       "backend count together, and one that Istio has deactivated is let be.\n"
       "An objectSelector is not held against the stored objects, since a rule that works may be why there are none."},
      {kLockout, Basis::kConfigured, "A webhook that fails closed doesn't guard its own pods, or those of kube-system.",
       "That other pods which the backend needs are left out too.",
       "A warning: while the backend is down, no such pod can be created, so the backend or the cluster's own add-ons "
       "can't come back. Leave those namespaces out with a namespaceSelector. A webhook with matchConditions is not "
       "checked, as those may do so already."},
      {kBinding, Basis::kConfigured, "Each policy has a binding, and each binding has its policy.",
       "That the policy's expressions work.",
       "A validating or mutating policy does nothing until it is bound. That is a warning, since libraries and "
       "Gatekeeper "
       "install policies ahead of their use. A binding whose policy does not exist is drift: the server passes it over "
       "in silence."},
      {kParameters, Basis::kConfigured, "The parameters that a binding refers to exist.",
       "That they hold what the policy expects.",
       "Drift: the paramRef finds no object, or the cluster doesn't serve the policy's paramKind. The policy is then "
       "never evaluated: every request that it matches passes, or every one is refused. A warning: the policy takes "
       "parameters and the binding gives none, so that `params` is null; or they come from each request's namespace, "
       "and one that it matches has none."},
      {kAction, Basis::kConfigured, "A binding denies, rather than only warns or audits.",
       "That the policy ever finds fault with anything.",
       "A warning: validationActions lacks Deny, so objects that break the policy are stored all the same; or the "
       "policy has no validations."},
      {kPodSecurity, Basis::kConfigured, "A namespace's Pod Security labels are well formed, and enforce a level.",
       "That the namespace or a user is not exempt in the server's configuration; `admission wait namespace/NAME` "
       "tries a pod.",
       "Drift: a label is misspelt, or was written as an annotation, so the server passes it over. Warning: the "
       "namespace only warns or audits, or a label's value is invalid, which the server takes for restricted. It is a "
       "warning too if "
       "the server's metrics show no sign of Pod Security admission, as before 1.23."},
      {kQuota, Basis::kReported, "Admission has a quota's limits, its controller counts them, and none is passed.",
       "That its scopes match any pod.",
       "Admission goes by a quota's status. Drift: status.hard has not followed spec.hard for a minute; until then it "
       "is pending. Warning: more is used than is allowed, as after a limit was lowered; or nothing is counted for a "
       "limit, whose name may be misspelt. It is a warning too if the server's metrics show no sign of the "
       "ResourceQuota plugin."},
      {kLimitRange, Basis::kConfigured, "A limit range sets something, and agrees with the others in its namespace.",
       "That the pods which are there keep to it; the audit tries them.",
       "Warning: it has no limits; or another one gives the same resource a different default, and which of them a pod "
       "gets is not defined. It is a warning too if the server's metrics show no sign of the LimitRanger plugin."},
      {kSentinel, Basis::kConfigured, "No sentinel of `inforce admission wait` is left over.",
       "Anything about a run that is still going on.",
       "A warning: a run was killed before it could delete its sentinel. That is harmless, as it matches only dry runs "
       "with a one-time label. The next `wait` or `apply` deletes it."},
      {kAccess, Basis::kMeasured, "The rules and the objects can be read.", "That the rules work.",
       "Unknown: a right is missing or a request failed, and the reason says which. The check lists webhook "
       "configurations, policies, bindings, namespaces, quotas and limit ranges, and reads the Services, "
       "EndpointSlices and parameters that "
       "they name. The audit lists the resource, and needs the right to create it for its dry runs."},
  }};
  return kChecks;
}

}  // namespace inforce::admission
