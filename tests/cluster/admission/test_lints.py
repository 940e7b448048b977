"""admission check: each lint with a case that fires and a near miss, and the rules that well-known projects ship."""

import copy

import pytest
from admission_scene import add_service, behind, pod
from shipped_rules import PROJECTS

from lab import webhooks
from lab.pki import Authority
from lab.support import run
from lab.webhooks import MUTATING, resource_rule

CONFIG_MAP = {"apiVersion": "v1", "kind": "ConfigMap"}
WRITES = ("CREATE", "UPDATE")


def lint(scene, *flags):
    return scene.run("admission", "check", "-o", "json", "--all", *flags)


def assert_verdicts(scene, check, cases):
    """Each case is a rule, the verdict that it must get (None: not judged), and a part of the reason."""
    scene.store(*(rule for rule, _, _ in cases))
    findings = [finding for finding in lint(scene).findings() if finding["check"] == f"admission/{check}"]
    for rule, verdict, text in cases:
        own = [
            f
            for f in findings
            if (f["object"]["kind"], f["object"]["name"]) == (rule["kind"], rule["metadata"]["name"])
        ]
        assert [finding["verdict"] for finding in own] == [verdict] * bool(verdict), (rule["metadata"], own)
        assert all(text in finding["reason"] for finding in own), own


def test_backends(scene):
    add_service(scene.plane, scene.name, "up")
    add_service(scene.plane, scene.name, "down", ready=False)
    add_service(scene.plane, scene.name, "headless", clusterIP="None")
    cases = [
        (behind(scene, "up"), "in-force", "ready endpoint"),
        (behind(scene, "down"), "drift", "no ready endpoints; under failurePolicy: Fail"),
        (behind(scene, "down", "open", failurePolicy="Ignore"), "drift", "every request passes unchecked"),
        (behind(scene, "absent"), "drift", "does not exist"),
        (behind(scene, "up", "port", port=8443), "drift", "has no port 8443"),
        (behind(scene, "headless"), "warning", "headless"),
        (scene.configuration("url"), None, ""),
    ]
    assert_verdicts(scene, "backend", cases)
    assert lint(scene).code == 1


def test_authorities(scene):
    def valid_for(days):
        return Authority(scene.folder, f"days-{days}", days).certificate.read_bytes()

    soon, lasting = valid_for(13), valid_for(15)
    again = ["openssl", "x509", "-in", scene.folder / "days-13.crt", "-signkey", scene.folder / "days-13.key"]
    expired = run([*again, "-days", "-1"]).encode()
    injected = behind(scene, "injected", bundle=b"")
    injected["metadata"]["annotations"] = {"cert-manager.io/inject-ca-from": "a/b"}
    cases = [
        (behind(scene, "lasting", bundle=lasting), "in-force", "expires in"),
        (behind(scene, "soon", bundle=soon), "warning", "expires in"),
        (behind(scene, "expired", bundle=expired), "drift", "expired at"),
        (behind(scene, "rotated", bundle=expired + lasting), "in-force", ""),
        (behind(scene, "missing", bundle=b""), "drift", "no caBundle"),
        (behind(scene, "junk", bundle=b"\n"), "drift", "holds no certificate"),
        (injected, "pending", "injector"),
        (behind(scene, "kubernetes", bundle=b"", namespace="default"), None, ""),
        (scene.configuration("address", clientConfig={"url": "https://127.0.0.1:1/"}), "warning", "no public name"),
    ]
    assert_verdicts(scene, "ca-bundle", cases)


def test_subresources(scene):
    def on(name, *resources, operations=WRITES, **more):
        return scene.configuration(name, rules=[resource_rule(*resources, operations=operations)], **more)

    missed = "in-force" if scene.is_old else "warning"  # 1.22 serves neither
    cases = [
        (on("pods", "pods"), missed, "" if scene.is_old else "pods/ephemeralcontainers or pods/resize"),
        (on("star", "*"), missed, ""),
        (on("half", "pods", "pods/ephemeralcontainers"), missed, "" if scene.is_old else "UPDATE of pods/resize,"),
        (on("both", "pods", "pods/ephemeralcontainers", "pods/resize"), "in-force", ""),
        (on("all", "*/*"), "in-force", ""),
        (on("injector", "pods", operations=("CREATE",), kind=MUTATING), None, ""),
        (on("maps", "configmaps"), None, ""),
    ]
    assert_verdicts(scene, "subresources", cases)


def test_resources(scene):
    def on(name, rule):
        return scene.configuration(name, rules=[rule])

    cases = [
        (on("right", resource_rule("deployments", group="apps")), "in-force", ""),
        (on("singular", resource_rule("pod")), "warning", "no request can match pod in the core group"),
        (on("group", resource_rule("deployments")), "warning", "deployments"),
        (on("version", resource_rule("pods") | {"apiVersions": ["v2"]}), "warning", "version v2"),
        (on("scope", resource_rule("pods") | {"scope": "Cluster"}), "warning", "scope Cluster"),
        (on("exempt", resource_rule("mutatingwebhookconfigurations", group=webhooks.GROUP)), "warning", ""),
    ]
    if not scene.is_old:
        guard = {"resourceRules": [resource_rule("mutatingwebhookconfigurations", group=webhooks.GROUP)]}
        cases.append((scene.policy("true", matchConstraints=guard), "in-force", ""))
    assert_verdicts(scene, "resources", cases)


def test_selectors(scene):
    def has_a(*operators):
        return {"matchExpressions": [{"key": "a", "operator": operator} for operator in operators]}

    nowhere = webhooks.in_namespace("nowhere")
    cases = [
        (scene.configuration("here"), "in-force", ""),
        (scene.configuration("nowhere", namespaceSelector=nowhere), "warning", "matches no namespace"),
        (scene.configuration("nodes", namespaceSelector=nowhere, rules=[resource_rule("nodes")]), "in-force", ""),
        (scene.configuration("never", objectSelector=has_a("Exists", "DoesNotExist")), "warning", "contradicts"),
        (scene.configuration("rare", objectSelector=has_a("Exists")), "in-force", ""),
    ]
    assert_verdicts(scene, "selector", cases)


def test_lockouts(scene):
    add_service(scene.plane, scene.name, "own", selector={"app": "hook"})
    others = {"matchExpressions": [{"key": "app", "operator": "NotIn", "values": ["hook"]}]}
    cases = [
        (behind(scene, "own"), "warning", "its own backend"),
        (behind(scene, "own", "spared", objectSelector=others), "in-force", ""),
        (behind(scene, "own", "open", failurePolicy="Ignore"), None, ""),
        (scene.configuration("system", namespaceSelector={}), "warning", "kube-system"),
    ]
    assert_verdicts(scene, "lockout", cases)


def test_bindings_and_their_actions(modern):
    cases = [
        (modern.policy(), "in-force", ""),
        (modern.binding(), "in-force", ""),
        (modern.policy(name="unbound"), "warning", "no binding"),
        (modern.binding("dangling"), "drift", "does not exist"),
    ]
    assert_verdicts(modern, "binding", cases)
    cases = [
        (modern.binding("warns", validationActions=["Warn", "Audit"]), "warning", "only Warn and Audit"),
        (modern.binding("denies", validationActions=["Deny", "Audit"]), "in-force", ""),
    ]
    assert_verdicts(modern, "action", cases)


def test_parameters(modern):
    modern.api.create(f"/api/v1/namespaces/{modern.name}/configmaps", {"metadata": {"name": "there"}})

    def bound(name, kind=CONFIG_MAP, action="Deny", **reference):
        modern.store(modern.policy("true", name, paramKind=kind))
        return modern.binding(name, paramRef={"name": name, "parameterNotFoundAction": action} | reference)

    modern.store(modern.policy("true", "none", paramKind=CONFIG_MAP))
    cases = [
        (bound("there", namespace=modern.name), "in-force", ""),
        (bound("absent", namespace=modern.name), "drift", "is refused"),
        (bound("lenient", action="Allow"), "drift", "passes unchecked"),
        (bound("kind", {"apiVersion": "absent.example/v1", "kind": "Absent"}), "drift", ""),
        (bound("default", CONFIG_MAP | {"kind": "Namespace"}, namespace="default"), "drift", "which no Namespace has"),
        (modern.binding("none"), "warning", "no paramRef"),
    ]
    assert_verdicts(modern, "parameters", cases)


def test_no_rules_is_not_applicable_and_no_right_is_unknown(scene):
    assert (lint(scene).code, lint(scene).report["areas"][0]["status"]) == (0, "not-applicable")
    scene.kubeconfig = scene.plane.kubeconfig_for(scene.name)
    outcome = lint(scene)
    assert (outcome.code, {finding["check"] for finding in outcome.findings()}) == (3, {"admission/access"})


def install(scene, project):
    scene.plane.ensure_namespace(project.namespace)
    for service in project.services:
        add_service(
            scene.plane,
            project.namespace,
            service.name,
            True,
            service.port,
            service.port_name,
            selector=service.selector,
        )
        scene.api.create(f"/api/v1/namespaces/{project.namespace}/pods", pod(service.name, **service.pod_labels))
    scene.api.patch(f"/api/v1/namespaces/{project.namespace}", {"metadata": {"labels": project.namespace_labels}})
    for group, plural, scope, versions in project.crds:
        schema = {"openAPIV3Schema": {"type": "object"}}
        served = [{"name": name, "served": True, "storage": name == versions[0], "schema": schema} for name in versions]
        spec = {"group": group, "scope": scope, "versions": served, "names": {"plural": plural, "kind": f"K{plural}x"}}
        definitions = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
        scene.api.create(definitions, {"metadata": {"name": f"{plural}.{group}"}, "spec": spec})
    for configuration in copy.deepcopy(project.configurations):
        for hook in configuration["webhooks"]:
            hook["clientConfig"]["caBundle"] = scene.server.ca_bundle
        scene.store(configuration)


@pytest.mark.parametrize("project", PROJECTS)
def test_shipped_rules_raise_no_false_drift(scene, project):
    install(scene, PROJECTS[project])
    outcome = lint(scene)
    print(*((f["object"], f["reason"]) for f in outcome.findings("warning")), sep="\n")
    assert (outcome.code, outcome.findings("drift"), outcome.findings("unknown")) == (0, [], [])
    assert {"admission/backend", "admission/ca-bundle"} <= {f["check"] for f in outcome.findings("in-force")}
