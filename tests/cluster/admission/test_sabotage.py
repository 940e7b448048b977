"""Sabotage of the admission checks, on a real API server with real calls."""

import base64
import contextlib
import threading

import pytest
from admission_scene import add_service, behind, pod
from sabotage import breaks, findings_of, spares

from lab import webhooks
from lab.pki import Authority
from lab.support import run, wait_for
from lab.webhooks import BINDING, GROUP, MUTATING, POLICY, VALIDATING, resource_rule

WRITES = ("CREATE", "UPDATE")
WHOLE_PODS = [resource_rule("pods", "pods/ephemeralcontainers", "pods/resize", operations=WRITES)]
CONFIG_MAP = {"apiVersion": "v1", "kind": "ConfigMap"}
ERRS = "object.spec.absent.field == 1"
FAILING = [{"name": "a", "expression": ERRS}]


@pytest.fixture
def site(modern):
    return modern


def lint(site, *rules):
    if rules:
        site.store(*rules)
    return site.run("admission", "check", "--all", "-o", "json")


def gate(site, suffix="", **more):
    """A healthy webhook. Its name is the test's own, since the server counts calls by name."""
    return site.configuration(site.name + suffix, **{"rules": WHOLE_PODS} | more)


def served(site, service="hook", **more):
    return behind(site, service, site.name, **{"rules": WHOLE_PODS} | more)


def policy(site, expression="object.metadata.name != 'witness'", **more):
    match = {"resourceRules": WHOLE_PODS, "namespaceSelector": webhooks.in_namespace(site.name)}
    return site.policy(expression, **{"matchConstraints": match} | more)


def wait_until_loaded(site, kind=VALIDATING):
    """A rule that is stored later is loaded later."""
    only = {"matchLabels": {"app": "marker"}}
    if kind == POLICY:
        rules = site.policy("false", "marker"), site.binding("marker", matchResources={"objectSelector": only})
    else:
        rules = [gate(site, "-marker", kind=kind, objectSelector=only)]
    site.store(*rules)
    site.wait_until_refused("marker", pod("marker"))
    for rule in rules:
        site.api.delete(webhooks.path_of(rule))


@contextlib.contextmanager
def traffic(site, *rules):
    site.store(*rules)
    wait_until_loaded(site, rules[0]["kind"])
    is_over = threading.Event()

    def send():
        for _ in range(600):
            site.refusal()
            if is_over.wait(0.1):
                break

    site.refusal()
    sender = threading.Thread(target=send)
    sender.start()
    try:
        yield
    finally:
        is_over.set()
        sender.join()


def stranger(site, days=100):
    return Authority(site.folder, "stranger", days).certificate.read_bytes()


@breaks("admission/calls", "drift", "keep failing", open=("Ignore", VALIDATING), mutating=("Ignore", MUTATING))
def test_a_url_that_refuses_connections(site, way):
    with traffic(site, gate(site, clientConfig=site.dead_backend(), failurePolicy=way[0], kind=way[1])):
        return lint(site)


@breaks("admission/calls", "drift", "passes unchecked")
def test_a_ready_endpoint_that_cannot_be_reached(site):
    add_service(site.plane, site.name, "hook")
    with traffic(site, served(site, failurePolicy="Ignore")):
        return lint(site)


@breaks("admission/calls", "drift", "is refused")
def test_the_wrong_authority(site):
    rule = gate(site, objectSelector={"matchLabels": {"app": "witness"}})
    rule["webhooks"][0]["clientConfig"]["caBundle"] = base64.b64encode(stranger(site)).decode()
    with traffic(site, rule):
        return lint(site)


@breaks("admission/calls", "drift")
def test_match_conditions_that_fail(site):
    with traffic(site, gate(site, failurePolicy="Ignore", matchConditions=FAILING)):
        return lint(site)


@breaks("admission/calls", "warning", "unless another was false")
def test_a_condition_that_fails_beside_one_that_is_false(site):
    conditions = [*FAILING, {"name": "b", "expression": "request.operation == 'DELETE'"}]
    with traffic(site, gate(site, matchConditions=conditions)):
        return lint(site)


@breaks("admission/calls", "drift", "expressions keep failing", validation=(ERRS, []), condition=("false", FAILING))
def test_a_policy_that_fails_open(site, way):
    with traffic(site, policy(site, way[0], failurePolicy="Ignore", matchConditions=way[1]), site.binding()):
        return lint(site)


@breaks("admission/calls", "warning", "none failed just now")
def test_failures_that_have_ended(site):
    with traffic(site, gate(site, clientConfig=site.dead_backend(), failurePolicy="Ignore")):
        pass
    return lint(site)


@spares(
    *("admission/calls", "admission/ca-bundle", "admission/subresources", "admission/resources"),
    *("admission/selector", "admission/lockout", "admission/sentinel", "admission/access"),
)
def test_a_webhook_that_answers_with_denials(site):
    site.store(gate(site))
    site.wait_until_refused("denied")
    return lint(site)


def test_a_namesake_is_not_blamed_for_anothers_failures(site):
    healthy = gate(site, judge=webhooks.allow) | {"metadata": {"name": "healthy"}}
    with traffic(site, gate(site, clientConfig=site.dead_backend(), failurePolicy="Ignore"), healthy):
        outcome = lint(site)
    assert [finding["verdict"] for finding in findings_of(outcome, "admission/calls")] == ["drift"]
    assert [gap["object"]["name"] for gap in outcome.report["notChecked"]] == ["healthy"]


@pytest.mark.parametrize("policy", ["Fail", "Ignore"])
def test_calls_with_no_evidence_are_not_checked(scene, policy):
    def calls():
        outcome = lint(scene)
        gaps = [gap["reason"] for gap in outcome.report["notChecked"]]
        return [finding["verdict"] for finding in findings_of(outcome, "admission/calls")], " ".join(gaps)

    scene.store(gate(scene, failurePolicy=policy, rules=[resource_rule("pods")]))
    is_uncounted = scene.is_old and policy == "Ignore"
    assert calls()[0] == [] and ("from 1.24" if is_uncounted else "has not called it") in calls()[1]
    scene.wait_until_refused("denied")
    assert calls()[0] == ([] if is_uncounted else ["in-force"])


@breaks("admission/backend", "drift", unready={"ready": False}, another_port={"port": 8443}, missing=None)
def test_a_service_that_leads_nowhere(site, way):
    if way:
        add_service(site.plane, site.name, "hook", **way)
    return lint(site, served(site))


@spares("admission/backend")
def test_a_service_with_an_unnamed_port(site):
    add_service(site.plane, site.name, "hook", port_name="")
    return lint(site, served(site))


@breaks("admission/ca-bundle", "drift", missing=b"", junk=b"-----BEGIN CERTIFICATE-----\n", expired=None)
def test_a_bundle_that_vouches_for_nothing(site, way):
    stranger(site)
    again = ["openssl", "x509", "-in", site.folder / "stranger.crt", "-signkey", site.folder / "stranger.key"]
    return lint(site, served(site, bundle=run([*again, "-days", "-1"]).encode() if way is None else way))


@breaks("admission/subresources", "warning", pods=["pods"], a_star=["*"], half=["pods", "pods/resize"])
def test_a_webhook_that_misses_subresources(site, way):
    return lint(site, gate(site, rules=[resource_rule(*way, operations=WRITES)]))


@breaks("admission/subresources", "warning")
def test_a_binding_that_drops_its_policys_subresources(site):
    return lint(site, policy(site), site.binding(matchResources={"resourceRules": [resource_rule("pods")]}))


@breaks(
    "admission/resources",
    "warning",
    singular=[resource_rule("pod")],
    the_wrong_group=[resource_rule("deployments")],
    no_rules=[],
)
def test_rules_that_name_nothing(site, way):
    return lint(site, gate(site, rules=way))


@breaks("admission/resources", "warning", "no webhook")
def test_a_configuration_that_holds_nothing(site):
    return lint(site, webhooks.rule(VALIDATING, site.name))


@breaks("admission/resources", "warning", "both", elsewhere="resourceRules", excluded="excludeResourceRules")
def test_a_binding_whose_rules_miss_its_policys(site, way):
    rules = WHOLE_PODS if way == "excludeResourceRules" else [resource_rule("secrets")]
    return lint(site, policy(site), site.binding(matchResources={way: rules}))


@breaks("admission/resources", "warning", "both")
def test_a_binding_for_other_names_than_its_policy(site):
    theirs, ours = ({"resourceRules": [WHOLE_PODS[0] | {"resourceNames": [name]}]} for name in "ab")
    return lint(site, policy(site, matchConstraints=theirs), site.binding(matchResources=ours))


@breaks(
    "admission/selector",
    "warning",
    no_namespace={"namespaceSelector": webhooks.in_namespace("nowhere")},
    no_object={
        "objectSelector": {"matchExpressions": [{"key": "a", "operator": op} for op in ("Exists", "DoesNotExist")]}
    },
    no_request={"matchConditions": [{"name": "off", "expression": "false"}]},
)
def test_selectors_that_match_nothing(site, way):
    return lint(site, gate(site, **way))


@breaks("admission/selector", "warning")
def test_a_binding_for_another_namespace_than_its_policy(site):
    return lint(
        site, policy(site), site.binding(matchResources={"namespaceSelector": webhooks.in_namespace("default")})
    )


@breaks("admission/lockout", "warning", own=None, kube_system=webhooks.in_namespace("kube-system"), everywhere={})
def test_a_webhook_that_guards_what_it_needs(site, way):
    add_service(site.plane, site.name, "hook", selector={"app": "hook"})
    return lint(site, served(site, **{} if way is None else {"namespaceSelector": way}))


@breaks("admission/binding", "warning", "no binding")
def test_a_policy_that_was_never_bound(site):
    return lint(site, policy(site))


@breaks("admission/binding", "drift", "does not exist")
def test_a_binding_with_a_misspelt_policy(site):
    return lint(site, policy(site), site.binding(policyName="misspelt"))


@breaks("admission/binding", "drift", "does not exist")
def test_a_policy_that_was_deleted(site):
    site.store(policy(site), site.binding())
    site.api.delete(webhooks.path_of(policy(site)))
    return lint(site)


def with_parameters(site, home, **reference):
    site.api.create(f"/api/v1/namespaces/{home}/configmaps", {"metadata": {"name": site.name}})
    reference = {"name": site.name, "parameterNotFoundAction": "Allow"} | reference
    return lint(site, policy(site, paramKind=CONFIG_MAP), site.binding(paramRef=reference))


@breaks(
    "admission/parameters",
    "drift",
    misspelt={"name": "misspelt"},
    elsewhere={"namespace": "default"},
    unlabelled={"name": None, "selector": {"matchLabels": {"a": "b"}}},
)
def test_parameters_that_are_not_found(site, way):
    return with_parameters(site, site.name, **way)


@breaks("admission/parameters", "warning", "each request's namespace")
def test_parameters_only_in_a_namespace_that_is_not_matched(site):
    return with_parameters(site, "default")


@spares("admission/parameters", "admission/binding", "admission/action")
def test_parameters_in_each_namespace_that_is_matched(site):
    return with_parameters(site, site.name)


@breaks("admission/action", "warning", warns=["Warn"], audits=["Audit"])
def test_a_binding_that_does_not_deny(site, way):
    return lint(site, policy(site), site.binding(validationActions=way))


@breaks("admission/action", "warning", "no validations")
def test_a_policy_with_nothing_to_deny(site):
    notes = [{"key": "a", "valueExpression": "'b'"}]
    return lint(site, policy(site, validations=[], auditAnnotations=notes), site.binding())


@breaks("admission/sentinel", "warning", validating=VALIDATING, mutating=MUTATING, policy=POLICY)
def test_a_barrier_that_was_killed(site, way):
    rules = [policy(site), site.binding()] if way == POLICY else [gate(site, kind=way)]
    site.write("witness.json", pod("allowed-pod"))
    command = site.barrier(site.store(*rules), "--timeout=1s")

    def has_left_one():
        """A sentinel lasts only a moment."""
        with site.start(*command) as barrier:
            wait_for("a sentinel", lambda: site.sentinels([way]) or barrier.process.poll() is not None, every=0.002)
        return site.sentinels()

    wait_for("a kill in time", has_left_one)
    return lint(site)


@breaks("admission/access", "unknown", validating=VALIDATING, mutating=MUTATING, bindings=BINDING)
def test_rules_that_may_not_be_listed(site, way):
    others = [webhooks.collection_of(kind).rpartition("/")[2] for kind in site.kinds() if kind != way]
    site.plane.grant(site.name, ["list"], others, group=GROUP)
    site.kubeconfig = site.plane.kubeconfig_for(site.name)
    return lint(site)


@breaks("admission/bypassed", "drift")
def test_a_pod_that_got_past_a_webhook(site):
    site.create_pods("escaped")
    site.store(gate(site))
    site.wait_until_refused("denied")
    return site.audit("--all")


@breaks("admission/bypassed", "unknown", "failed 1 time")
def test_an_audit_while_a_webhook_fails_open(site):
    site.create_pods("web")
    site.store(gate(site, clientConfig=site.dead_backend(), failurePolicy="Ignore"))
    wait_until_loaded(site)
    outcome = site.audit("--all")
    assert outcome.findings("in-force") == []
    return outcome


@breaks(
    "admission/bypassed",
    "unknown",
    "failurePolicy: Ignore",
    errs=(ERRS, {}, {}),
    its_condition_errs=("false", {"matchConditions": FAILING}, {}),
    has_no_parameters=(
        "false",
        {"paramKind": CONFIG_MAP},
        {"paramRef": {"name": "a", "parameterNotFoundAction": "Deny"}},
    ),
)
def test_an_audit_while_a_policy_fails_open(site, way):
    site.create_pods("web")
    site.store(policy(site, way[0], failurePolicy="Ignore", **way[1]), site.binding(**way[2]))
    wait_until_loaded(site, POLICY)
    outcome = site.audit("--all")
    assert outcome.findings("in-force") == []
    return outcome


@breaks("admission/bypassed", "unknown", "finds no parameters")
def test_an_audit_of_all_namespaces_with_parameters_in_another(site):
    site.create_pods("web")
    site.api.create("/api/v1/namespaces/default/configmaps", {"metadata": {"name": site.name}})
    reference = {"name": site.name, "parameterNotFoundAction": "Deny"}
    site.store(policy(site, "false", failurePolicy="Ignore", paramKind=CONFIG_MAP), site.binding(paramRef=reference))
    return site.run("admission", "audit", "pods", "-A", "--all", "-o", "json")


@breaks("admission/bypassed", "unknown", "expressions failed")
def test_an_audit_that_may_not_list_the_policy_that_fails_open(site):
    site.create_pods("web")
    site.store(policy(site, ERRS, failurePolicy="Ignore"), site.binding())
    wait_until_loaded(site, POLICY)
    site.plane.grant(site.name, ["list", "create"], ["pods"])
    site.plane.grant(
        site.name, ["list"], ["validatingwebhookconfigurations", "mutatingwebhookconfigurations"], group=GROUP
    )
    reader = {
        "roleRef": {"kind": "ClusterRole", "name": "system:monitoring"},
        "subjects": [{"kind": "User", "name": site.name}],
    }
    site.api.create(
        "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings",
        {"metadata": {"name": f"{site.name}-metrics"}} | reader,
    )
    site.kubeconfig = site.plane.kubeconfig_for(site.name)
    return site.audit("--all")


@spares("admission/bypassed")
def test_an_audit_under_a_policy_that_could_fail_open_and_does_not(site):
    site.create_pods("web")
    site.store(policy(site, failurePolicy="Ignore"), site.binding())
    site.wait_until_refused("denied")
    return site.audit("--all")


def test_a_policy_that_may_be_passing_everything_is_not_checked(site):
    site.create_pods("web")
    reference = {"name": "absent", "parameterNotFoundAction": "Allow"}
    outcome = lint(
        site, policy(site, ERRS, failurePolicy="Ignore", paramKind=CONFIG_MAP), site.binding(paramRef=reference)
    )
    assert [gap["check"] for gap in outcome.report["notChecked"]] == ["admission/calls"]
    assert "finds no parameters" in site.audit().report["notChecked"][0]["reason"]


def test_what_a_dry_run_create_cannot_show_is_not_checked(site):
    site.create_pods("debugged")
    debugger = {"spec": {"ephemeralContainers": [{"name": "debug", "image": "forbidden"}]}}
    site.api.patch(f"/api/v1/namespaces/{site.name}/pods/debugged/ephemeralcontainers", debugger)
    site.store(policy(site, "!has(object.spec.ephemeralContainers)"), site.binding())
    site.store(gate(site, rules=[resource_rule("pods", operations=("UPDATE",))]))
    outcome = site.audit()
    assert (outcome.code, outcome.report["summary"]["inForce"], site.audit("--strict").code) == (0, 0, 3)
    assert [gap["object"]["kind"] for gap in outcome.report["notChecked"]] == ["Pod", VALIDATING]


def test_a_library_of_policies_is_one_row_for_each_cause(site):
    site.store(*(site.policy(name=f"library-{number}") for number in range(60)), site.binding("library-0"))
    rows = [
        line.split()[:2] for line in site.run("admission", "check").stdout.splitlines() if line.startswith("  warn")
    ]
    assert sorted(rows) == [["warning", "admission/binding"], ["warning", "admission/subresources"]]
    assert len(findings_of(lint(site), "admission/subresources")) == 1
