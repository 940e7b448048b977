"""The webhook configurations that four well-known projects install by default, as a running cluster holds them.

The facts are from cert-manager 1.21.1 (Helm), Istio 1.30.3 (istioctl), Kyverno 1.19.0 (Helm, plus one ClusterPolicy
that validates pods) and Gatekeeper 3.23.0 (its plain manifest). No webhook has a caBundle: the test fills that in.
"""

import copy
from dataclasses import dataclass

APP = "app.kubernetes.io/"
NAME = "kubernetes.io/metadata.name"


@dataclass
class Service:
    name: str
    port: int
    port_name: str
    selector: dict
    pod_labels: dict


@dataclass
class Project:
    namespace: str
    namespace_labels: dict
    services: list
    crds: list  # of (group, plural, scope, served versions)
    configurations: list


def rule(groups, versions, resources, operations="CREATE UPDATE", scope="*"):
    """Lists are given as words; the empty string is the core group."""
    lists = {"apiGroups": groups, "apiVersions": versions, "resources": resources, "operations": operations}
    return {key: words.split(" ") for key, words in lists.items()} | {"scope": scope}


def selector(*terms):
    """Each term is the words of a key, an operator and any values."""
    parts = [term.split() for term in terms]
    return {"matchExpressions": [{"key": k, "operator": op} | ({"values": v} if v else {}) for k, op, *v in parts]}


def hook(name, backend, path, rules, **fields):
    """`backend` is namespace/service. What `fields` does not set has its commonest value."""
    namespace, service = backend.split("/")
    client = {"service": {"namespace": namespace, "name": service, "path": path, "port": 443}}
    usual = {"failurePolicy": "Fail", "matchPolicy": "Equivalent", "sideEffects": "None", "timeoutSeconds": 10}
    usual |= {"admissionReviewVersions": ["v1"], "namespaceSelector": {}, "objectSelector": {}}
    return {"name": name, "clientConfig": client, "rules": rules} | usual | fields


def configuration(phase, name, labels, hooks, annotations=None):
    metadata = {"name": name, "labels": labels} | ({"annotations": annotations} if annotations else {})
    head = {"apiVersion": "admissionregistration.k8s.io/v1", "kind": f"{phase}WebhookConfiguration"}
    return head | {"metadata": copy.deepcopy(metadata), "webhooks": [copy.deepcopy(each) for each in hooks]}


def cert_manager():
    name, group, acme = "cert-manager-webhook", "cert-manager.io", "acme.cert-manager.io"
    pods = {APP + "name": "webhook", APP + "instance": "cert-manager", APP + "component": "webhook"}
    labels = pods | {"app": "webhook"}

    def one(phase, path, rules, **fields):
        webhook = hook(f"webhook.{group}", f"cert-manager/{name}", path, rules, timeoutSeconds=30, **fields)
        return configuration(phase, name, labels, [webhook], {f"{group}/inject-ca-from-secret": secret})

    secret, opt_out = f"cert-manager/{name}-ca", selector(f"{group}/disable-validation NotIn true")
    configurations = [
        one("Mutating", "/mutate", [rule(group, "v1", "certificaterequests", "CREATE")]),
        one("Validating", "/validate", [rule(f"{group} {acme}", "v1", "*/*")], namespaceSelector=opt_out),
    ]
    crds = [(group, "certificaterequests", "Namespaced", ["v1"]), (acme, "orders", "Namespaced", ["v1"])]
    return Project("cert-manager", {}, [Service(name, 443, "https", pods, labels)], crds, configurations)


def istio():
    backend, rev, inject = "istio-system/istiod", "istio.io/rev", "sidecar.istio.io/inject"
    no_rev, default_rev, no_switch = f"{rev} DoesNotExist", f"{rev} In default", "istio-injection DoesNotExist"
    willing = f"{inject} NotIn false"
    cases = {
        "rev.namespace": (selector(default_rev, no_switch), selector(willing)),
        "rev.object": (selector(no_rev, no_switch), selector(willing, default_rev)),
        "namespace": (selector("istio-injection In enabled"), selector(willing)),
        "object": (selector(no_switch, no_rev), selector(f"{inject} In true", no_rev)),
    }
    crds = [
        ("security.istio.io", "authorizationpolicies", "Namespaced", ["v1", "v1beta1"]),
        ("networking.istio.io", "virtualservices", "Namespaced", ["v1", "v1alpha3", "v1beta1"]),
        ("telemetry.istio.io", "telemetries", "Namespaced", ["v1", "v1alpha1"]),
        ("extensions.istio.io", "wasmplugins", "Namespaced", ["v1alpha1"]),
    ]
    new_pods, own = [rule("", "v1", "pods", "CREATE")], [rule(" ".join(crd[0] for crd in crds), "*", "*")]
    live = [
        hook(f"{case}.sidecar-injector.istio.io", backend, "/inject", new_pods, namespaceSelector=n, objectSelector=o)
        for case, (n, o) in cases.items()
    ]
    # The default tag takes over, and the revision's own hooks are left with selectors that nothing meets.
    never = {"matchLabels": {"istio.io/deactivated": "never-match"}}
    idle = [each | {"namespaceSelector": never, "objectSelector": never} for each in live]
    # Both validators are installed with Ignore; istiod turns them to Fail once it answers.
    revisioned = hook("rev.validation.istio.io", backend, "/validate", own, objectSelector=selector(default_rev))
    unlabelled = hook("validation.istio.io", backend, "/validate", own, objectSelector=selector(no_rev))
    common, tag = {rev: "default", APP + "name": "istiod"}, {"istio.io/tag": "default"}
    injector, validator = common | {"app": "sidecar-injector"}, common | {"app": "istiod", "istio": "istiod"}
    configurations = [
        configuration("Mutating", "istio-sidecar-injector", injector, idle),
        configuration("Mutating", "istio-revision-tag-default", injector | tag, live),
        configuration("Validating", "istio-validator-istio-system", validator, [revisioned]),
        configuration("Validating", "istiod-default-validator", validator | tag, [unlabelled]),
    ]
    pods = {"app": "istiod", "istio": "pilot"}
    service = Service("istiod", 443, "https-webhook", pods, pods | common | {inject: "false"})
    return Project("istio-system", {}, [service], crds, configurations)


def kyverno():
    old, new, main, cleaner = "kyverno.io", "policies.kyverno.io", "kyverno-svc", "kyverno-cleanup-controller"
    three = "v1alpha1 v1beta1 v1"
    crds = [(old, "globalcontextentries", "Cluster", ["v2", "v2alpha1", "v2beta1"])]
    crds += [(old, "policyexceptions", "Namespaced", ["v2", "v2beta1"])]  # its rule also names v2alpha1, now gone
    crds += [(new, "policyexceptions", "Namespaced", three.split())]
    crds += [(new, "deletingpolicies", "Cluster", three.split())]
    for prefix, scope in (("", "Namespaced"), ("cluster", "Cluster")):
        crds.append((old, f"{prefix}policies", scope, ["v1", "v2beta1"]))
        crds.append((old, f"{prefix}cleanuppolicies", scope, ["v2", "v2beta1"]))
    policies = [rule(old, "v1 v2beta1", "clusterpolicies policies")]
    for verb in ("validating", "imagevalidating", "generating", "mutating"):
        for prefix, scope, versions in (("", "Cluster", three), ("namespaced", "Namespaced", "v1beta1 v1")):
            crds.append((new, f"{prefix}{verb}policies", scope, versions.split()))
            policies.append(rule(new, versions, f"{prefix}{verb}policies"))
    policies.append(rule(new, three, "deletingpolicies"))
    configurations, services = [], []

    def add(phase, topic, hooks):
        labels, note = {"webhook.kyverno.io/managed-by": "kyverno"}, {"admissions.enforcer/disabled": "true"}
        configurations.append(configuration(phase, f"kyverno-{topic}-{phase.lower()}-webhook-cfg", labels, hooks, note))

    def one(phase, topic, name, path, rules, service=main, **fields):
        add(phase, topic, [hook(f"{name}.kyverno.svc", f"kyverno/{service}", path, rules, **fields)])

    again = {"sideEffects": "NoneOnDryRun", "reinvocationPolicy": "IfNeeded"}
    probe = again | {"failurePolicy": "Ignore", "objectSelector": {"matchLabels": {APP + "name": "kyverno"}}}
    leases = [rule("coordination.k8s.io", "v1", "leases", "UPDATE")]
    one("Mutating", "verify", "monitor-webhooks", "/verifymutate", leases, **probe)
    one("Mutating", "policy", "mutate-policy", "/policymutate", policies[:1], **again)
    one("Validating", "policy", "validate-policy", "/policyvalidate", policies)
    one("Validating", "exception", main, "/exceptionvalidate", [rule(old, "v2alpha1 v2beta1", "policyexceptions")])
    one("Validating", "cel-exception", main, "/celexception/validate", [rule(new, "v1alpha1", "policyexceptions")])
    one("Validating", "global-context", main, "/globalcontextvalidate", [rule(old, "v2alpha1", "globalcontextentries")])
    cleanup = [rule(old, "v2beta1", "cleanuppolicies/* clustercleanuppolicies/*")]
    one("Validating", "cleanup", cleaner, "/validate", cleanup, cleaner)
    ttl = {"failurePolicy": "Ignore", "objectSelector": selector("cleanup.kyverno.io/ttl Exists")}
    one("Validating", "ttl", cleaner, "/verifyttl", [rule("*", "*", "*")], cleaner, **ttl)
    # A resource configuration is empty until a policy needs it. A pod policy also covers the pods' controllers.
    add("Mutating", "resource", [])
    kinds = {"": "pods pods/ephemeralcontainers replicationcontrollers"}
    kinds |= {"apps": "daemonsets deployments replicasets statefulsets", "batch": "cronjobs jobs"}
    rules = [rule(group, "v1", names, "CONNECT CREATE DELETE UPDATE", "Namespaced") for group, names in kinds.items()]
    fields = {"namespaceSelector": selector(f"{NAME} NotIn kube-system", f"{NAME} NotIn kyverno")}
    webhook = hook("validate.kyverno.svc-fail", f"kyverno/{main}", "/validate/fail", rules, **fields)
    add("Validating", "resource", [webhook | {"sideEffects": "NoneOnDryRun"}])
    for name, component in ((main, "admission-controller"), (cleaner, "cleanup-controller")):
        pods = {APP + "component": component, APP + "instance": "kyverno", APP + "part-of": "kyverno"}
        services.append(Service(name, 443, "https", pods, pods | {APP + "name": f"kyverno-{component}"}))
    return Project("kyverno", {}, services, crds, configurations)


def gatekeeper():
    namespace, name, ignore = "gatekeeper-system", "gatekeeper-webhook-service", "admission.gatekeeper.sh/ignore"
    labels, others = {"gatekeeper.sh/system": "yes"}, f"{NAME} NotIn {namespace}"

    def one(prefix, path, rules, seconds, policy="Ignore", terms=(f"{ignore} DoesNotExist", others)):
        fields = {"failurePolicy": policy, "matchPolicy": "Exact", "timeoutSeconds": seconds}
        fields |= {"admissionReviewVersions": ["v1", "v1beta1"], "namespaceSelector": selector(*terms)}
        return hook(f"{prefix}.gatekeeper.sh", f"{namespace}/{name}", f"/v1/{path}", rules, **fields)

    of_pods = ("ephemeralcontainers", "exec", "log", "eviction", "portforward", "proxy", "attach", "binding", "resize")
    resources = ["*", *(f"pods/{each}" for each in of_pods)]
    resources += [f"{each}/scale" for each in ("deployments", "replicasets", "statefulsets", "replicationcontrollers")]
    resources += ["services/proxy", "nodes/proxy", "services/status"]
    mutation = one("mutation", "mutate", [rule("*", "*", "*")], 1)
    validation = one("validation", "admit", [rule("*", "*", " ".join(resources))], 3)
    guard = one("check-ignore-label", "admitlabel", [rule("", "*", "namespaces")], 3, "Fail", [others])
    configurations = [
        configuration("Mutating", "gatekeeper-mutating-webhook-configuration", labels, [mutation]),
        configuration("Validating", "gatekeeper-validating-webhook-configuration", labels, [validation, guard]),
    ]
    plane = labels | {"control-plane": "controller-manager"}
    pods = plane | {"gatekeeper.sh/operation": "webhook"}
    security = {f"pod-security.kubernetes.io/{mode}": "restricted" for mode in ("audit", "enforce", "warn")}
    service = Service(name, 443, "https-webhook-server", pods, dict(pods))
    return Project(namespace, plane | security | {ignore: "no-self-managing"}, [service], [], configurations)


PROJECTS = {"cert-manager": cert_manager(), "istio": istio(), "kyverno": kyverno(), "gatekeeper": gatekeeper()}
