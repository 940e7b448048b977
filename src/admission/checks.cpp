#include "admission/checks.h"

#include <array>

namespace inforce::admission {

std::span<const CheckDescription> checks() {
  static constexpr std::array<CheckDescription, 12> kChecks{{
      {kBypassed, "No stored object would be denied today.",
       "`inforce admission audit` sends each stored object again, as a dry-run create. If a webhook or a policy denies "
       "it, that is drift: it got past the rule. It is a warning if the object is more than a minute older than the "
       "rule's last change.\n"
       "Unknown: the dry run was refused before the rules had judged it, or a webhook that fails open was down. Rules "
       "can depend on who asks, so each finding names the user that the audit ran as.\n"
       "Mutating webhooks change the dry run as they would a new object, so one that got past those is not found."},
      {kBackend, "A webhook's Service has a ready endpoint on the port that is called.",
       "Drift: the Service or its port is missing, or no endpoint is ready. Under failurePolicy: Ignore every request "
       "then passes unchecked, and under Fail every one is refused. Warning: the Service is headless.\n"
       "A backend that is given by URL or by an ExternalName Service can't be seen from the cluster's objects, and is "
       "not judged. `inforce admission wait` proves that one answers."},
      {kCaBundle, "A webhook's caBundle holds a certificate that is valid, and will be for 14 days.",
       "Drift: the bundle is missing, holds no certificate, or holds none that is valid now, so no call can succeed. "
       "Warning: the last one expires within 14 days. Pending: the configuration is under 5 minutes old, and an "
       "annotation asks an injector for the bundle.\n"
       "With no bundle the API server trusts its system's roots. That is fine for a URL with a public name, and a "
       "warning for one with an address or a local name."},
      {kSubresources, "A rule on pods covers pods/ephemeralcontainers and pods/resize too.",
       "A warning. `kubectl debug` adds a container and a resize changes resources through these subresources, and a "
       "rule on `pods` or on `*` is not asked about either. Only those that the cluster serves count. A mutating "
       "webhook that acts only on CREATE, as an injector does, is left out."},
      {kResources, "The resources that a rule names exist.",
       "A warning: the cluster serves no such resource in the groups, versions and scope that the rule gives. The "
       "usual causes are a singular name, the wrong group, a version that was removed, and a CRD that is not "
       "installed. A subresource that doesn't exist is let be while the rest of its rule matches something."},
      {kSelector, "A rule's selectors can match something.",
       "A warning: a namespaceSelector matches no namespace, or a selector contradicts itself. Webhooks that share a "
       "backend count together, and one that Istio has deactivated is let be.\n"
       "An objectSelector is not held against the stored objects, since a rule that works may be why there are none."},
      {kLockout, "A webhook that fails closed doesn't guard its own pods, or those of kube-system.",
       "A warning: while the backend is down, no such pod can be created, so the backend or the cluster's own add-ons "
       "can't come back. Leave those namespaces out with a namespaceSelector. A webhook with matchConditions is not "
       "judged, as those may do so already."},
      {kBinding, "Each policy has a binding, and each binding has its policy.",
       "A ValidatingAdmissionPolicy does nothing until it is bound. That is a warning, since libraries and Gatekeeper "
       "install policies ahead of their use. A binding whose policy does not exist is drift: the server passes it over "
       "in silence."},
      {kParameters, "The parameters that a binding refers to exist.",
       "Drift: the paramRef finds no object, or the cluster doesn't serve the policy's paramKind. The policy is then "
       "never evaluated: every request that it matches passes, or every one is refused. A warning: the policy takes "
       "parameters and the binding gives none, so that `params` is null."},
      {kAction, "A binding denies, rather than only warns or audits.",
       "A warning: validationActions lacks Deny, so objects that break the policy are stored all the same."},
      {kSentinel, "No sentinel of `inforce admission wait` is left over.",
       "A warning: a run was killed before it could delete its sentinel. That is harmless, as it matches only dry runs "
       "with a one-time label. The next `wait` or `apply` deletes it."},
      {kAccess, "The rules and the objects can be read.",
       "Unknown: a right is missing or a request failed, and the reason says which. The check lists webhook "
       "configurations, policies, bindings and namespaces, and reads the Services, EndpointSlices and parameters that "
       "they name. The audit lists the resource, and needs the right to create it for its dry runs."},
  }};
  return kChecks;
}

}  // namespace inforce::admission
