"""The barrier for several rules: backends with no witness, many witnesses, and the kinds that are no webhooks."""

import json
import threading

import pytest
from admission_scene import SECRET, assert_guarantee, host_pod, limit_range, pod, quota, witnessed

from lab import webhooks
from lab.admission_race import hungry_pod
from lab.https import https_server
from lab.webhooks import MUTATING, resource_rule

LAST_STEP = "waiting for earlier writes to end"
CONFIG_MAP = {"apiVersion": "v1", "kind": "ConfigMap"}


def crash(_):
    raise ConnectionError


def test_a_backend_gets_a_dry_run_that_it_matches_even_behind_a_rule_that_denies_everything(scene):
    requests = []

    def note(request):
        requests.append(request)
        return webhooks.allow(request)

    apps = [resource_rule("deployments", group="apps")]
    scene.store(scene.configuration("wall", kind=MUTATING, rules=apps))
    rule = scene.store(scene.configuration(judge=note, rules=apps, objectSelector={"matchLabels": {"tier": "web"}}))
    with scene.start("admission", "wait", rule) as barrier:
        barrier.wait_until_it_says(LAST_STEP)
    (request,) = requests
    assert (request["dryRun"], request["kind"]["kind"], request["namespace"]) == (True, "Deployment", scene.name)
    assert request["object"]["metadata"]["labels"]["tier"] == "web"


def test_each_dead_backend_is_named_among_those_that_deny_or_patch_badly(scene):
    judges = {
        "denies": webhooks.deny_unless_allowed_pod,
        "relabels": webhooks.add("/metadata/labels", {"a": "b"}),
        "misses": webhooks.add("/spec/absent/field", 1),
    }
    hooks = [scene.server.hook(name, scene.name, judge) for name, judge in judges.items()]
    hooks += [scene.server.hook("crashes", scene.name, crash)]
    hooks += [scene.server.hook("dead", scene.name, crash, clientConfig=scene.dead_backend(), failurePolicy="Ignore")]
    rule = scene.store(webhooks.rule(MUTATING, scene.name, webhooks=hooks))
    saying = [f'"{name}.lab.example" does not answer' for name in ("crashes", "dead")]
    assert (
        scene.assert_waits_in_vain(rule, saying=saying, has_witness=False).report["reason"].count("does not answer")
        == 2
    )
    scene.store(webhooks.rule(MUTATING, scene.name, webhooks=hooks[:3]))
    with scene.start("admission", "wait", rule) as barrier:
        barrier.wait_until_it_says(LAST_STEP)


def test_a_witness_for_one_webhook_does_not_vouch_for_the_next(modern):
    rule = modern.configuration()
    more = {"clientConfig": modern.dead_backend(), "rules": [resource_rule("pods", operations=("DELETE",))]}
    rule["webhooks"].append(modern.server.hook("dead", modern.name, crash, **more))
    modern.assert_waits_in_vain(modern.store(rule), saying=['"dead.lab.example" does not answer'])


def test_each_of_many_witnesses_must_count_and_each_rule_says_whether_it_met_one(modern):
    rules = [
        modern.store(modern.policy(f"object.metadata.name != '{name}'", name), modern.binding(name)) for name in "abc"
    ]
    rules.append(modern.store(modern.configuration("own", webhooks.add("/metadata/labels/team", "a"), MUTATING)))
    modern.write("witness.json", pod("a"), pod("plain"))
    outcome = modern.wait(*rules, "--witness", modern.write("more.json", pod("c")))
    assert_guarantee(outcome, "drained")
    assert witnessed(outcome) == [True, False, True, True]
    modern.assert_waits_in_vain(*rules[:3], saying=["witness.json:", "the witness is allowed"], seconds=6)


@pytest.mark.parametrize("kind", ["policies", "webhooks"])
def test_a_witness_that_several_rules_deny_counts_for_each(modern, kind):
    def deny_late(request):
        threading.Event().wait(0.05)
        return webhooks.deny_unless_allowed_pod(request)

    if kind == "policies":
        rules = [modern.store(modern.policy(name=name), modern.binding(name)) for name in "ab"]
    else:
        rules = [modern.store(modern.configuration("a")), modern.store(modern.configuration("b", deny_late))]
    for chosen in (rules, rules[:1], rules[1:]):
        outcome = modern.wait(*chosen, "--timeout", "20s")
        assert_guarantee(outcome, "drained")
        assert witnessed(outcome) == [True] * len(chosen)


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ("other kind", "don't cover CREATE of configmaps"),
        ("earlier rule", 'denied by another rule, Pod Security level "baseline:latest"'),
        ("passes", "the witness is allowed"),
    ],
)
def test_a_witness_that_can_never_count_fails_long_before_the_timeout(modern, case, message):
    modern.label_namespace(enforce="baseline")
    witnesses = {
        "other kind": CONFIG_MAP | {"metadata": {"name": "a"}},
        "earlier rule": host_pod(),
        "passes": pod("allowed-pod"),
    }
    modern.write("witness.json", witnesses[case])
    outcome = modern.run(*modern.apply_command(modern.policy(), modern.binding()), "--timeout", "50s")
    assert outcome.code == 1 and "gave up" in outcome.report["reason"] and message in outcome.report["reason"]


def test_a_mutating_policy_and_its_parameters_are_in_force_on_return(modern):
    policy, binding = modern.mutating_policy(value="params.data.team", paramKind=SECRET)
    binding["spec"]["paramRef"] = {"name": "team", "namespace": modern.name, "parameterNotFoundAction": "Deny"}
    for team in ("aaaa", "bbbb"):
        outcome = modern.apply(policy, binding, SECRET | {"metadata": {"name": "team"}, "data": {"team": team}})
        assert_guarantee(outcome, "drained")
        modern.create_pods(team)
        assert (witnessed(outcome), modern.stored_pods()[-1]["metadata"]["labels"]["team"]) == ([True], team)
    assert_guarantee(
        modern.prove("-f", modern.write("new.yaml", *modern.mutating_policy("next")), command="apply"), "drained"
    )
    modern.create_pods("cccc")
    assert "next" in modern.stored_pods()[-1]["metadata"]["labels"] and modern.sentinels() == []


def test_no_pod_above_a_lowered_quota_is_stored_once_it_is_waited_for(modern):
    rule = modern.put(quota(**{"requests.memory": "100Gi"}))
    assert_guarantee(modern.prove(rule), "drained")
    is_over = threading.Event()

    def write(writer):
        for number in range(2000):
            if not is_over.is_set():
                modern.refusal(hungry_pod(f"pod-{writer}-{number}"), dry_run=False)

    writers = [threading.Thread(target=write, args=(writer,)) for writer in range(4)]
    for writer in writers:
        writer.start()
    modern.plane.workspace.wait_for("pods", modern.stored_pods)
    modern.api.merge(
        f"/api/v1/namespaces/{modern.name}/resourcequotas/memory", {"spec": {"hard": {"requests.memory": "1Mi"}}}
    )
    outcome = modern.prove(rule)
    before = len(modern.stored_pods())
    is_over.set()
    for writer in writers:
        writer.join()
    assert_guarantee(outcome, "drained")
    assert before == len(modern.stored_pods())
    assert outcome.report["rules"] == [
        {"kind": "ResourceQuota", "name": "memory", "namespace": modern.name, "witnessed": False}
    ]


def test_a_witness_counts_for_the_built_in_rule_whose_bound_it_passes(modern):
    rules = [
        modern.put(quota(**{"requests.memory": "1Mi"})),
        modern.put(limit_range("small", max={"cpu": "1"})),
        modern.put(limit_range("other", min={"memory": "1Ki"})),
        modern.label_namespace(enforce="baseline", enforce_version="v1.30"),
    ]
    greedy = pod("greedy")
    greedy["spec"]["containers"][0]["resources"] = {"limits": {"cpu": "2"}}
    modern.write("witness.json", hungry_pod("hungry"), greedy, host_pod())
    outcome = modern.wait(*rules)
    assert_guarantee(outcome, "drained")
    assert witnessed(outcome) == [True, True, False, True]


@pytest.mark.parametrize("scene", ["1.22.4"], indirect=True)
def test_an_old_server_has_no_pod_security_and_gives_no_promise_for_a_quota(scene):
    level = scene.label_namespace(enforce="restricted")
    scene.assert_waits_in_vain(level, saying=["Pod Security lets a pod with hostPID in"], has_witness=False)
    saying = ["36 s in all", "does not serve validatingadmissionpolicies"]
    scene.assert_waits_in_vain(scene.put(quota(pods="1")), saying=saying, has_witness=False)


def test_what_could_not_be_tried_is_no_alarm_and_no_promise(modern):
    """All run at once, as each takes 36 s."""
    picky = modern.store(modern.configuration("picky", crash, rules=[resource_rule("persistentvolumeclaims")]))
    rule = modern.store(modern.configuration())
    command = ["admission", "wait", "-n", modern.name, "-o", "json"]
    with modern.start(*command, picky) as on_our_object:
        modern.become_a_user_who_may(["get", "list"])
        modern.prove(rule).assert_error("with no witness", "podtemplates")
        modern.plane.grant(modern.name, ["create"], ["podtemplates"], modern.name)
        for outcome, reason in [
            (modern.prove(rule), "no witness has met the rule, and we may make no sentinel"),
            (on_our_object.finish(), "fails on the PersistentVolumeClaim that we tried; give a witness"),
        ]:
            assert_guarantee(outcome, "sampled")
            assert reason in outcome.report["reason"] and outcome.report["rules"][0]["answered"] is False


def namespace(name, **levels):
    labels = {f"pod-security.kubernetes.io/{key.replace('_', '-')}": level for key, level in levels.items()}
    return {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels}}


def test_a_namespace_that_two_charts_bring_keeps_its_level_even_under_a_limit_range(modern):
    bounds = limit_range(type="Pod", max={"cpu": "4", "memory": "1Gi"})
    file = modern.write("rule.yaml", namespace(modern.name, enforce="baseline"), bounds, namespace(modern.name))
    outcome = modern.prove("-f", file, "--timeout", "20s", command="apply")
    assert_guarantee(outcome, "drained")
    assert outcome.report["rules"][0]["answered"]
    modern.write(file, namespace(modern.name, enforce="baseline"), namespace(modern.name, enforce="restricted"))
    modern.prove("-f", file, command="apply").assert_error("gives this namespace another")


@pytest.mark.parametrize("label", ["pod-security.kubernetes.io/enforce-version", "exempt"])
def test_a_label_that_the_file_has_dropped_is_waited_for_and_one_that_a_person_set_is_shown(modern, label):
    selector = {"matchExpressions": [{"key": "exempt", "operator": "DoesNotExist"}]}
    rule = modern.configuration(namespaceSelector=selector)
    older, newer = (namespace(modern.name, enforce="baseline") for _ in range(2))
    older["metadata"]["labels"][label] = "v1.22"
    modern.store(rule)
    modern.put(older)
    file = modern.write("rule.yaml", rule, newer)
    modern.assert_waits_in_vain("-f", file, saying=[f"{label} is in the stored object"], seconds=1, has_witness=False)
    modern.prove("-f", file, command="apply").assert_error("take it off")
    modern.put(newer)
    modern.plane.kubectl("label", "namespace", modern.name, f"{label}=v1.22")
    outcome = modern.prove("-f", file)
    assert_guarantee(outcome, "drained")
    assert label in outcome.report["rules"][1]["additions"][0]


def test_a_bound_that_the_file_has_dropped_is_waited_for_and_applied(modern):
    modern.put(quota(pods="0", secrets="5"))
    modern.put(limit_range(max={"cpu": "2"}, defaultRequest={"cpu": "50m"}))
    file = modern.write("rule.yaml", quota(secrets="5"), limit_range(max={"cpu": "2"}))
    modern.assert_waits_in_vain(
        "-f", file, saying=["spec.hard.pods", "defaultRequest.cpu"], seconds=1, has_witness=False
    )
    assert_guarantee(modern.prove("-f", file, command="apply"), "drained")
    assert modern.refusal() == ""


def test_apply_warns_of_a_subfolder_and_of_an_object_that_its_rules_deny(modern):
    (modern.folder / "policy/more").mkdir(parents=True)
    modern.write("policy/rule.yaml", modern.configuration(), pod())
    stderr = modern.prove("-f", "policy", command="apply").stderr
    assert "policy/more is passed over" in stderr and "was stored before the rules" in stderr
    modern.run("admission", "wait", "--all", "-n", "absent").assert_error('no namespace is named "absent"')


def test_a_policy_that_denies_every_kind_hides_no_sentinel_and_an_optional_binding_holds_nothing_up(modern):
    match = {"resourceRules": [resource_rule("*")], "namespaceSelector": webhooks.in_namespace(modern.name)}
    assert_guarantee(
        modern.prove(modern.store(modern.policy("false", matchConstraints=match), modern.binding())), "drained"
    )
    optional = modern.binding("optional", paramRef={"name": "absent", "parameterNotFoundAction": "Allow"})
    modern.store(
        modern.configuration(), *modern.mutating_policy(), modern.policy(name="optional", paramKind=SECRET), optional
    )
    outcome = modern.prove("--all", "--timeout", "20s")
    assert_guarantee(outcome, "drained")
    assert "finds no parameters" in outcome.report["notCovered"][1]


def test_all_takes_the_change_of_the_one_mutating_rule(modern):
    modern.store(modern.configuration("own", webhooks.add("/spec/hostname", "a"), MUTATING))
    with modern.start(*modern.barrier("--all", "--changes", "spec.hostname")) as barrier:
        barrier.wait_until_it_says(LAST_STEP)
    modern.store(modern.configuration("second", webhooks.allow, MUTATING))
    modern.wait("--all", "--changes", "spec.hostname").assert_error("one mutating rule, and there are 2")


def test_of_two_witnesses_on_one_line_each_backend_gets_its_own(modern):
    kinds = {"pods": set(), "configmaps": set()}

    def noting(resource):
        return lambda request: kinds[resource].add(request["kind"]["kind"]) or webhooks.allow(request)

    match = {"resourceRules": [resource_rule(*kinds)], "namespaceSelector": webhooks.in_namespace(modern.name)}
    rules = [modern.store(modern.policy("object.metadata.name != 'witness'", matchConstraints=match), modern.binding())]
    rules += [modern.store(modern.configuration(one, noting(one), rules=[resource_rule(one)])) for one in kinds]
    items = [pod(), CONFIG_MAP | {"metadata": {"name": "witness"}}]
    (modern.folder / "witness.json").write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": items}))
    with modern.start(*modern.barrier(*rules)) as barrier:
        barrier.wait_until_it_says(LAST_STEP)
    assert kinds == {"pods": {"Pod"}, "configmaps": {"ConfigMap"}}


def test_a_backend_that_answers_503_is_waited_for_even_on_a_bare_object(modern):
    with https_server(modern.plane.authority.server("IP:127.0.0.1"), lambda call: call.reply(b"", status=503)) as port:
        config = {"url": f"https://127.0.0.1:{port}/", "caBundle": modern.server.ca_bundle}
        rule = modern.store(modern.configuration(clientConfig=config, rules=[resource_rule("persistentvolumeclaims")]))
        modern.assert_waits_in_vain(rule, saying=["does not answer"], has_witness=False)
