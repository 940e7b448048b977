"""Sabotage of the checks on mutations, Pod Security, quotas and limit ranges."""

import pytest
from admission_scene import SECRET, assert_guarantee, host_pod, limit_range, pod, quota
from sabotage import breaks, findings_of, spares

from lab import injectors, pods, webhooks
from lab.admission_race import hungry_pod
from lab.webhooks import MUTATING

LEVEL = "pod-security.kubernetes.io/"


@pytest.fixture
def site(modern):
    return modern


def lint(site):
    return site.run("admission", "check", "-n", site.name, "--all", "-o", "json")


def enforce(site, *rules):
    assert_guarantee(site.prove(*rules), "drained")


def create(site, *manifests):
    for manifest in manifests:
        site.api.create(f"/api/v1/namespaces/{site.name}/pods", manifest)


def replica(workload, **spec):
    owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": workload, "uid": "1", "controller": True}
    manifest = pods.pod("", pods.container(), **spec)
    return manifest | {"metadata": {"generateName": f"{workload}-", "ownerReferences": [owner]}}


def workload(kind, name, manifest):
    labels = {"app": name}
    template = {"metadata": {"labels": labels}, "spec": manifest["spec"]}
    spec = {"selector": {"matchLabels": labels}, "template": template}
    if kind == "StatefulSet":
        claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
        spec["volumeClaimTemplates"] = [{"metadata": {"name": "data"}, "spec": claim}]
        template["spec"]["containers"][0]["volumeMounts"] = [{"name": "data", "mountPath": "/data"}]
    if kind == "CronJob":
        template["spec"]["restartPolicy"] = "Never"
        spec = {"schedule": "0 0 1 1 *", "jobTemplate": {"spec": {"template": template}}}
    group = "batch" if kind == "CronJob" else "apps"
    return {"apiVersion": f"{group}/v1", "kind": kind, "metadata": {"name": name}, "spec": spec}


def names_in(outcome, check, verdict="drift"):
    return [finding["object"]["name"] for finding in findings_of(outcome, check, verdict)]


@breaks("admission/unmutated", "drift", 'spec.containers["istio-proxy"]')
def test_a_pod_that_missed_the_mesh_among_those_that_met_it_or_opted_out(site):
    create(site, pod("missed"))
    enforce(site, site.store(site.configuration("mesh", injectors.mesh("1.23"), MUTATING)))
    create(site, pod("met"), replica("web"), pod("out", **{"sidecar.istio.io/inject": "false"}))
    enforce(site, site.store(site.configuration("mesh", injectors.mesh("1.24"), MUTATING)))
    outcome = site.audit("--all", "--as", "someone-else", "--as-group", "system:masters")
    assert (names_in(outcome, "admission/unmutated"), len(names_in(outcome, "admission/unmutated", "in-force"))) == (
        ["missed"],
        3,
    )
    return outcome


@breaks("admission/unmutated", "drift", 'spec.containers["app"].env["AWS_ROLE_ARN"]')
def test_a_pod_that_was_created_while_its_credentials_injector_was_down(site):
    inject = injectors.pod_identity({"reader": "arn:aws:iam::1:role/secret-name"})
    rule = site.configuration("identity", inject, MUTATING, failurePolicy="Ignore")
    site.store(
        site.configuration("identity", inject, MUTATING, failurePolicy="Ignore", clientConfig=site.dead_backend())
    )
    create(site, replica("missed", serviceAccountName="reader"))
    enforce(site, site.store(rule))
    create(site, replica("met", serviceAccountName="reader"), replica("plain"))
    outcome = site.audit("--all")
    assert [name[:-5] for name in names_in(outcome, "admission/unmutated")] == ["missed-"]
    assert len(names_in(outcome, "admission/unmutated", "in-force")) == 2 and "secret-name" not in outcome.stdout
    return outcome


@breaks("admission/unmutated", "drift", 'spec.containers["app"].image')
def test_an_image_that_a_rule_would_rewrite(site):
    create(site, pod("web"))
    enforce(
        site,
        site.store(site.configuration("mirror", webhooks.add("/spec/containers/0/image", "mirror/app:1"), MUTATING)),
    )
    return site.audit("--all")


@breaks("admission/unmutated", "drift", "metadata.labels.team")
def test_a_label_that_a_mutating_policy_would_add(site):
    create(site, pod("web"))
    enforce(site, site.store(*site.mutating_policy()))
    return site.audit("--all")


@spares("admission/unmutated", "admission/bypassed")
def test_defaults_and_values_that_differ_at_each_call(site):
    def stamp(request):
        volume = {"name": f"scratch-{request['uid'][:8]}", "emptyDir": {}}
        volumes = [*request["object"]["spec"].get("volumes", []), volume]
        return webhooks.patched({"/spec/hostname": f"h{request['uid'][:8]}", "/spec/volumes": volumes})

    enforce(site, site.store(site.configuration("stamp", stamp, MUTATING)))
    create(site, pods.pod("web", pods.container(), hostname="mine"), replica("api"))
    enforce(site, site.put(limit_range(default={"cpu": "1"})))
    return site.audit("--all")


def test_a_pod_whose_dry_run_shows_no_object_is_not_taken_for_mutated(site):
    create(site, pod("web"))
    enforce(site, site.store(site.configuration("mesh", injectors.mesh(), MUTATING)), site.put(quota(pods="1")))
    outcome = site.audit("--all")
    assert findings_of(outcome, "admission/unmutated") == []
    assert [gap["check"] for gap in outcome.report["notChecked"]] == ["admission/unmutated"]


def test_other_kinds_are_compared_under_another_name(site):
    site.put(workload("Deployment", "web", pod()))
    job = workload("CronJob", "once", pod())
    site.put(job | {"kind": "Job", "spec": job["spec"]["jobTemplate"]["spec"]})
    site.put(
        {
            "apiVersion": "v1",
            "kind": "Service",
            "metadata": {"name": "web"},
            "spec": {"type": "NodePort", "ports": [{"port": 80}]},
        }
    )
    every = [webhooks.resource_rule("*", group="*")]
    enforce(site, site.store(site.configuration("idle", webhooks.allow, MUTATING, rules=every)))
    outcome = site.audit("--all", resource="deployments,jobs,services")
    assert (outcome.code, outcome.report["notChecked"], len(names_in(outcome, "admission/unmutated", "in-force"))) == (
        0,
        [],
        3,
    )


@breaks(
    "admission/bypassed", "drift", "would deny it today", level="namespace", quota="resourcequota", bounds="limitrange"
)
def test_a_pod_that_a_built_in_rule_denies(site, way):
    create(site, pods.pod("web", pods.container(limits="memory=10Mi"), hostNetwork=True))
    rules = {"resourcequota": quota(**{"requests.memory": "1Mi"}), "limitrange": limit_range(max={"memory": "1Mi"})}
    rule = site.put(rules[way]) if way in rules else site.label_namespace(enforce="baseline")
    enforce(site, rule)
    outcome = site.audit("--all")
    assert [finding["rule"] for finding in outcome.findings("drift")] == [rule]
    return outcome


@breaks(
    "admission/bypassed",
    "drift",
    "would deny its next pod",
    deployment="Deployment",
    claims="StatefulSet",
    cron="CronJob",
)
def test_a_workload_whose_next_pod_pod_security_denies(site, way):
    site.put(workload(way, "host", host_pod()))
    site.put(workload(way, "safe", pod()))
    idle = workload("Deployment", "idle", host_pod())
    site.put(idle | {"spec": idle["spec"] | {"replicas": 0}})
    enforce(site, site.label_namespace(enforce="baseline"))
    outcome = site.audit("--all")
    assert (names_in(outcome, "admission/bypassed"), names_in(outcome, "admission/bypassed", "in-force")) == (
        ["host"],
        ["safe"],
    )
    assert names_in(site.audit(resource=f"{way.lower()}s"), "admission/bypassed") == ["host"]
    assert site.audit("-l", "app=safe").code == 0
    return outcome


def test_a_policy_that_cannot_be_evaluated_refuses_the_next_pod_too(site):
    site.put(workload("Deployment", "web", pod()))
    binding = site.binding(paramRef={"name": "absent", "parameterNotFoundAction": "Deny"})
    site.store(site.policy("true", paramKind=SECRET), binding)
    site.wait_until_refused("failed to configure binding")
    assert names_in(site.audit(), "admission/bypassed") == ["web"]


def test_a_sample_tries_some_pods_of_each_workload_and_its_template_once(site):
    create(site, *[replica("web")] * 5, replica("api"), pod("bare"), pod("other"))
    site.put(workload("Deployment", "web", pod()))
    asked = []
    enforce(
        site, site.store(site.configuration(judge=lambda request: asked.append(request) or webhooks.allow(request)))
    )
    asked.clear()
    outcome = site.audit("--sample", "2")
    assert (outcome.code, outcome.report["summary"]["inForce"], len(asked)) == (0, 6, 6)
    assert [(gap["object"]["name"], gap["count"]) for gap in outcome.report["notChecked"]] == [("web", 3)]


@breaks("admission/binding", "drift", "does not exist")
def test_a_mutating_binding_whose_policy_is_missing(site):
    site.store(site.mutating_policy()[1])
    return lint(site)


@breaks("admission/parameters", "drift", "is refused")
def test_a_mutating_binding_whose_parameters_are_missing(site):
    policy, binding = site.mutating_policy(paramKind={"apiVersion": "v1", "kind": "ConfigMap"})
    binding["spec"]["paramRef"] = {"name": "absent", "parameterNotFoundAction": "Deny"}
    create(site, pod("web"))
    site.store(policy, binding)
    site.wait_until_refused("no params found")
    assert "is broken" in site.audit().findings("unknown")[0]["reason"]
    return lint(site)


@breaks("admission/pod-security", "drift", misspelt=("labels", "enforced"), annotation=("annotations", "enforce"))
def test_a_level_that_the_server_passes_over(site, way):
    site.api.merge(f"/api/v1/namespaces/{site.name}", {"metadata": {way[0]: {LEVEL + way[1]: "restricted"}}})
    assert site.refusal(host_pod()) == ""
    return lint(site)


@breaks("admission/pod-security", "warning", "no level to enforce")
def test_a_level_that_only_warns(site):
    site.label_namespace(warn="restricted")
    return lint(site)


@pytest.mark.parametrize("scene", ["1.22.4"], indirect=True)
@breaks("admission/pod-security", "warning", "no sign of the admission plugin")
def test_a_level_on_a_server_without_pod_security(scene):
    scene.label_namespace(enforce="restricted")
    assert scene.refusal(host_pod()) == ""
    return lint(scene)


@breaks(
    "admission/quota", "warning", passed={"requests.memory": "1Mi"}, misspelt={"count/deployment.apps": "1"}, empty={}
)
def test_a_quota_that_does_not_hold(site, way):
    create(site, hungry_pod("web"))
    enforce(site, site.put(quota(**way)))
    return lint(site)


@breaks(
    "admission/limit-range",
    "warning",
    empty={},
    default={"default": {"cpu": "2"}},
    request={"defaultRequest": {"cpu": "100m"}},
)
def test_a_limit_range_that_says_nothing_or_contradicts_another(site, way):
    site.put(limit_range("first", default={"cpu": "1"}))
    site.put(limit_range("second", **way))
    return lint(site)


@spares("admission/pod-security", "admission/quota", "admission/limit-range", "admission/binding")
def test_rules_of_every_kind_that_hold(site):
    create(site, hungry_pod("web"))
    site.put(limit_range("first", default={"cpu": "1"}))
    site.put(limit_range("second", default={"cpu": "1000m", "memory": "1Gi"}))
    site.store(*site.mutating_policy())
    enforce(
        site,
        site.label_namespace(enforce="baseline", warn="restricted"),
        site.put(quota(**{"requests.memory": "10Mi"})),
    )
    return lint(site)
