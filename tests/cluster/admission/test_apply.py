"""admission apply, wait -f, and policies."""

import pytest
from admission_scene import SECRET, assert_guarantee, limit_range, pod, quota, witnessed

from lab import webhooks

CONFIG_MAP = {"apiVersion": "v1", "kind": "ConfigMap"}


def test_apply_stores_a_rule_and_then_a_change(modern):
    rule = modern.configuration()
    for manifest, word in [(rule, "created"), (rule, "unchanged"), (modern.configuration(), "configured")]:
        outcome = modern.apply(manifest)
        assert_guarantee(outcome, "drained")
        assert f"{webhooks.reference_to(rule)} {word}" in outcome.stderr
        assert "gate.lab.example" in modern.refusal(dry_run=False)


def test_apply_drops_what_the_file_lacks_but_keeps_an_injected_authority(scene):
    scene.store(scene.configuration(objectSelector={"matchLabels": {"a": "b"}}))
    rule = scene.configuration(timeoutSeconds="5")
    del rule["webhooks"][0]["clientConfig"]["caBundle"]
    with scene.start(*scene.apply_command(rule)) as barrier:
        barrier.wait_until_it_says("waiting for earlier writes to end")
    (stored,) = scene.api.get(webhooks.path_of(rule))["webhooks"]
    assert (stored["objectSelector"], stored["timeoutSeconds"]) == ({}, 5)
    assert stored["clientConfig"]["caBundle"] == scene.server.ca_bundle


def test_apply_stores_nothing_if_any_part_or_the_witness_is_bad(scene):
    settings = CONFIG_MAP | {"metadata": {"name": "settings"}}
    scene.apply(settings, scene.configuration(sideEffects="Many")).assert_error("rule.yaml:", "sideEffects")
    scene.apply(settings, scene.configuration(), scene.configuration()).assert_error("is declared twice")
    scene.apply(settings).assert_error("declares no webhook configuration")
    scene.write("witness.json", pod() | {"spec": {}})
    scene.apply(settings, scene.configuration()).assert_error("the witness is invalid")
    assert (scene.rule_names(), scene.api.find(f"/api/v1/namespaces/{scene.name}/configmaps/settings")) == ([], None)


def test_wait_with_a_file_first_waits_for_that_version(scene):
    declared = scene.configuration(timeoutSeconds=7)
    with scene.start(*scene.barrier("-f", scene.write("rule.yaml", declared))) as barrier:
        barrier.wait_until_it_says("waiting for it to be stored")
        scene.store(declared | {"webhooks": [declared["webhooks"][0] | {"timeoutSeconds": 8}]})
        barrier.wait_until_it_says('webhooks[0].timeoutSeconds is "7" here, and "8" in the stored object')
        assert not any("earlier writes" in line for line in barrier.stderr)
        scene.store(declared)
        barrier.wait_until_it_says("waiting for earlier writes to end")


def test_a_new_policy_and_a_changed_one_are_in_force_on_return(modern):
    assert_guarantee(modern.apply(modern.binding(), modern.policy()), "drained")
    assert "ValidatingAdmissionPolicy" in modern.refusal(pod("other"), dry_run=False)
    for number in range(3):
        # The old version denies the witness too, and a server reads its policies only once a second.
        assert_guarantee(modern.apply(modern.policy(f"object.metadata.name == 'only-{number}'")), "drained")
        assert f"only-{number}" in modern.refusal(pod("allowed-pod"), dry_run=False)
    assert (modern.stored_pods(), modern.sentinels()) == ([], [])


def test_changed_parameters_are_in_force_on_return(modern):
    policy = modern.policy("object.metadata.name == params.data.name", paramKind=SECRET)
    binding = modern.binding(paramRef={"name": "only", "namespace": modern.name, "parameterNotFoundAction": "Deny"})
    for name in ("left", "next"):
        parameters = SECRET | {"metadata": {"name": "only"}, "data": {"name": name}}
        assert_guarantee(modern.apply(binding, policy, parameters), "drained")
        assert [other for other in ("left", "next") if not modern.refusal(pod(other))] == [name]


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ("warns", "validationActions lack Deny"),
        ("another", "denied by another rule, policy"),
        ("no parameters", "parameters do not exist"),
    ],
)
def test_a_policy_that_does_not_deny_never_counts(modern, case, message):
    rules = {
        "warns": [modern.policy(), modern.binding(validationActions=["Warn"])],
        "another": [modern.policy(name="other"), modern.binding("other"), modern.policy("true"), modern.binding()],
        "no parameters": [
            modern.policy("true", paramKind=CONFIG_MAP),
            modern.binding(paramRef={"name": "absent", "parameterNotFoundAction": "Deny"}),
        ],
    }
    modern.assert_waits_in_vain(modern.store(*rules[case]), saying=[message], seconds=6)
    assert modern.sentinels() == []


def test_a_policy_needs_a_cluster_that_serves_it_and_a_binding(scene):
    scene.apply(scene.policy()).assert_error("does not serve" if scene.is_old else "has no binding")


def test_custom_parameters_with_a_field_still_to_be_removed_are_not_yet_stored(modern):
    fields = {"exempt": {"type": "string"}, "level": {"type": "integer", "default": 1}}
    schema = {"type": "object", "properties": {"spec": {"type": "object", "properties": fields}}}
    version = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}
    spec = {"group": "lab.example", "scope": "Cluster", "names": {"plural": "knobs", "kind": "Knob"}}
    definition = {"metadata": {"name": "knobs.lab.example"}, "spec": spec | {"versions": [version]}}
    modern.api.create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", definition)
    knobs, kind = "/apis/lab.example/v1/knobs", {"apiVersion": "lab.example/v1", "kind": "Knob"}
    modern.plane.workspace.wait_for("the kind", lambda: modern.api.find(knobs))
    declared = kind | {"metadata": {"name": "only"}, "spec": {}}
    stored = modern.api.create(knobs, declared | {"spec": {"exempt": "shop"}})
    binding = modern.binding(paramRef={"name": "only", "parameterNotFoundAction": "Deny"})
    modern.store(modern.policy(paramKind=kind), binding)
    with modern.start(*modern.barrier("-f", modern.write("rule.yaml", declared, binding))) as barrier:
        barrier.wait_until_it_says("spec.exempt is in the stored object, but not here")
        modern.api.replace(f"{knobs}/only", stored | {"spec": {}})
        assert_guarantee(barrier.finish(), "drained")


def test_a_policy_that_denies_by_failing_counts_with_a_warning(modern):
    outcome = modern.apply(modern.policy("object.spec.misspelt == 1"), modern.binding())
    assert_guarantee(outcome, "drained")
    assert "only by failing on it" in outcome.stderr and "no such key: misspelt" in outcome.stderr


def test_apply_never_stores_the_witness(modern):
    modern.apply(modern.configuration(), pod()).assert_error("rule.yaml:", "this is the witness")
    assert modern.stored_pods() == []


def test_apply_names_a_misspelt_field_in_a_changed_rule(modern):
    modern.store(modern.configuration())
    modern.apply(modern.configuration(objectSelecter={})).assert_error('unknown field "webhooks[0].objectSelecter"')


def test_apply_keeps_a_binding_when_the_new_one_names_no_policy(modern):
    assert_guarantee(modern.apply(modern.binding(), modern.policy()), "drained")
    misspelt = modern.binding()
    misspelt["spec"]["policyName"] = "misspelt"
    modern.apply(misspelt, modern.policy()).assert_error('policyName: the policy "misspelt" is not found')
    assert_guarantee(modern.apply(modern.policy()), "drained")


def test_apply_may_create_the_witnesses_namespace(modern):
    modern.name += "-fresh"
    namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": modern.name}}
    settings = CONFIG_MAP | {"metadata": {"name": "settings"}}
    assert_guarantee(modern.apply(settings, modern.configuration(), namespace), "drained")


def test_a_crd_in_the_files_is_stored_before_its_objects_and_its_witness(modern):
    version = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": {"type": "object"}}}
    spec = {
        "group": "lab.example",
        "scope": "Cluster",
        "names": {"plural": "pools", "kind": "Pool"},
        "versions": [version],
    }
    definition = {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition"}
    definition |= {"metadata": {"name": "pools.lab.example"}, "spec": spec}
    pool = {"apiVersion": "lab.example/v1", "kind": "Pool"}
    modern.write("witness.json", pool | {"metadata": {"name": "bad"}})
    match = {"resourceRules": [webhooks.resource_rule("pools", group="lab.example")]}
    policy = modern.policy("object.metadata.name != 'bad'", matchConstraints=match)
    outcome = modern.apply(policy, modern.binding(), pool | {"metadata": {"name": "good"}}, definition)
    assert_guarantee(outcome, "drained")
    assert witnessed(outcome) == [True]
    assert [pool["metadata"]["name"] for pool in modern.api.get("/apis/lab.example/v1/pools")["items"]] == ["good"]


def test_a_folder_of_every_kind_of_rule_is_applied_with_no_witness(modern):
    labels = {"pod-security.kubernetes.io/enforce": "baseline"}
    files = {
        "webhooks": [modern.configuration(), modern.configuration("injector", webhooks.allow, webhooks.MUTATING)],
        "policies": [modern.policy(), modern.binding(), *modern.mutating_policy(), modern.policy(name="unbound")],
        "bounds": [quota(**{"requests.memory": "1024Mi", "pods": 5}), limit_range(max={"cpu": "2000m"})],
        "namespace": [{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": modern.name, "labels": labels}}],
    }
    (modern.folder / "policy").mkdir()
    for name, manifests in files.items():
        modern.write(f"policy/{name}.yaml", *manifests)
    applied = modern.prove("-f", "policy", command="apply")
    assert "-unbound has no binding" in applied.report["notCovered"][-1]
    for outcome in (applied, modern.prove("-f", "policy"), modern.prove("--all")):
        assert_guarantee(outcome, "drained")
        assert (len({rule["kind"] for rule in outcome.report["rules"]}), witnessed(outcome)) == (7, [False] * 7)
    assert modern.sentinels() == []
