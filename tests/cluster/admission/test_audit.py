"""admission audit."""

import json
import signal
import time

import pytest
from admission_scene import pod, quota

from lab import webhooks
from lab.admission_race import hungry_pod
from lab.webhooks import BINDING, GROUP, VALIDATING
from lab.workspace import free_port


def verdicts(outcome):
    return {finding["object"]["name"]: finding["verdict"] for finding in outcome.findings()}


def enforce(scene, *rules, text="denied"):
    reference = scene.store(*rules)
    scene.wait_until_refused(text)
    return reference


def test_it_names_the_rule_both_times_and_the_user_and_changes_nothing(scene):
    scene.create_pods("allowed-pod", "escaped")
    rule = enforce(scene, scene.configuration())
    before = scene.stored_pods()
    outcome = scene.audit()
    (finding,) = outcome.findings()
    assert (outcome.code, outcome.report["summary"]["inForce"], scene.stored_pods()) == (1, 1, before)
    assert finding["object"] == {"kind": "Pod", "namespace": scene.name, "name": "escaped"}
    assert (finding["rule"], finding["webhook"]) == (rule, "gate.lab.example")
    assert finding["objectCreated"] == before[1]["metadata"]["creationTimestamp"] <= finding["ruleChanged"]
    assert "only allowed-pod may run here" in finding["reason"]
    assert scene.is_old or finding["user"] == "admin"
    assert scene.plane.token not in outcome.stdout


def test_an_object_older_than_the_rules_last_change_is_a_warning(scene):
    scene.create_pods("old")
    rule = scene.configuration()
    enforce(scene, rule)
    managed = scene.api.get(webhooks.path_of(rule))["metadata"]["managedFields"]
    later = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + 120))
    change = {"webhooks": [{"name": "gate.lab.example", "timeoutSeconds": 5}]}
    # The server lets a client rewrite these times, which saves waiting for a minute.
    scene.api.patch(
        webhooks.path_of(rule),
        change | {"metadata": {"managedFields": [managed[0] | {"time": later, "manager": "later"}]}},
    )
    outcome = scene.audit()
    assert (outcome.code, verdicts(outcome)) == (0, {"old": "warning"})
    assert "older than the rule" in outcome.findings()[0]["reason"]


def test_a_policy_is_named_with_its_binding(modern):
    modern.create_pods("escaped")
    binding = enforce(modern, modern.policy(), modern.binding())
    (finding,) = modern.audit().findings("drift")
    assert (finding["rule"], finding["policy"]) == (binding, f"{modern.name}-policy")
    assert binding.startswith(BINDING.lower())


def test_objects_that_the_server_has_filled_in_reach_the_rules(scene):
    core, spec = f"/api/v1/namespaces/{scene.name}", pod()["spec"] | {"restartPolicy": "Never"}
    made = scene.api.create(f"{core}/pods", pod() | {"metadata": {"generateName": "made-"}})["metadata"]["name"]
    scene.api.create(f"{core}/pods/{made}/binding", {"metadata": {"name": made}, "target": {"name": "node"}})
    service = {"type": "NodePort", "ports": [{"port": 80}]}
    scene.api.create(f"{core}/services", {"metadata": {"name": "web"}, "spec": service})
    job = {"metadata": {"name": "once"}, "spec": {"template": {"spec": spec}}}
    scene.api.create(f"/apis/batch/v1/namespaces/{scene.name}/jobs", job)
    scene.audit(resource="po,svc,jobs.batch").assert_in_force(at_least=3)
    rules = [webhooks.resource_rule("pods", "services"), webhooks.resource_rule("jobs", group="batch")]
    enforce(scene, scene.configuration(rules=rules))
    assert verdicts(scene.audit(resource="po,svc,jobs.batch")) == dict.fromkeys([made, "web", "once"], "drift")


def test_a_full_quota_is_no_finding(scene):
    scene.create_pods("first")
    quota = {"metadata": {"name": "one"}, "spec": {"hard": {"pods": "1"}}}
    scene.api.create(f"/api/v1/namespaces/{scene.name}/resourcequotas", quota)
    scene.wait_until_refused("exceeded quota")
    scene.audit().assert_in_force()


def test_no_quota_counts_a_pod_that_has_ended(scene):
    for name, phase in [("done", "Succeeded"), ("running", "Running")]:
        scene.api.create(f"/api/v1/namespaces/{scene.name}/pods", hungry_pod(name))
        scene.api.patch(f"/api/v1/namespaces/{scene.name}/pods/{name}/status", {"status": {"phase": phase}})
    scene.api.create(f"/api/v1/namespaces/{scene.name}/resourcequotas", quota(memory="1Mi"))
    scene.wait_until_refused("exceeded quota", hungry_pod("next"))
    assert verdicts(scene.audit()) == {"running": "drift"}


@pytest.mark.parametrize("policy", ["Fail", "Ignore"])
def test_a_dead_backend_gives_unknown(scene, policy):
    scene.create_pods("web")
    dead = {"url": f"https://127.0.0.1:{free_port()}/", "caBundle": scene.server.ca_bundle}
    marker = scene.configuration("later", objectSelector={"matchLabels": {"app": "witness"}})
    enforce(scene, scene.configuration(clientConfig=dead, failurePolicy=policy), marker, text="lab.example")
    outcome = scene.audit()
    assert (outcome.code, verdicts(outcome)) == (3, {"web" if policy == "Fail" else f"{scene.name}-gate": "unknown"})


def test_a_live_webhook_that_fails_open_raises_no_doubt(modern):
    modern.create_pods("allowed-pod")
    enforce(modern, modern.configuration(failurePolicy="Ignore"))
    modern.audit().assert_in_force()


def test_missing_rights_give_unknown(scene):
    scene.create_pods("web")
    scene.kubeconfig = scene.plane.kubeconfig_for(scene.name)
    for verb, group, resources, reason in [
        ("list", "", ["pods"], "cannot list"),
        ("create", "", ["pods"], "cannot create"),
        ("list", GROUP, ["*"], "may have failed open unseen"),
    ]:
        outcome = scene.audit()
        assert outcome.code == 3 and reason in json.dumps(outcome.findings("unknown"))
        scene.plane.grant(scene.name, [verb], resources, group=group)
    scene.audit().assert_in_force()


def test_the_rate_and_the_concurrency_are_bounded(modern):
    modern.create_pods(*(f"pod-{number}" for number in range(20)))
    calls = []

    def note(request):
        began = time.monotonic()
        time.sleep(0.05)
        calls.append((began, time.monotonic()))
        return webhooks.deny_unless_allowed_pod(request)

    enforce(modern, modern.configuration(judge=note))
    calls.clear()
    assert len(modern.audit("--rate", "10").findings()) == 20
    assert max(calls)[0] - min(calls)[0] > 1.5
    calls.clear()
    assert len(modern.audit("--rate", "0", "--concurrency", "3").findings()) == 20
    assert max(sum(began <= moment < ended for began, ended in calls) for moment, _ in calls) <= 3


@pytest.mark.parametrize("ending", ["time", "ctrl-c"])
def test_watch_goes_on_with_new_objects(scene, ending):
    """The rule lets real writes by, so that there is something to find."""
    scene.create_pods("first")
    seen = []

    def deny_dry_runs(request):
        seen.append(request["name"])
        return {"allowed": not request["dryRun"] or request["name"] == "allowed-pod"}

    enforce(scene, scene.configuration(judge=deny_dry_runs))
    arguments = ["admission", "audit", "pods", "-n", scene.name, "-o", "json"]
    with scene.start(*arguments, "--watch", "4s" if ending == "time" else "1h") as audit:
        scene.plane.workspace.wait_for("the first list", lambda: "first" in seen)
        scene.create_pods("allowed-pod", "second")
        audit.wait_until_it_says(f"Pod {scene.name}/second")
        if ending == "ctrl-c":
            audit.process.send_signal(signal.SIGINT)
        outcome = audit.finish()
    assert (outcome.code, verdicts(outcome)) == (1, {"first": "drift", "second": "drift"})
    assert outcome.report["summary"]["inForce"] == 1


def test_it_joins_the_whole_check_when_asked(scene):
    scene.create_pods("escaped")
    enforce(scene, scene.configuration())
    arguments = ["check", "-n", scene.name, "-o", "json", "--all"]
    plain, audited = scene.run(*arguments), scene.run(*arguments, "--audit", "pods")
    assert [area["name"] for area in plain.report["areas"]][:2] == ["limits", "admission"]
    assert (plain.code, audited.code) == (0, 1)
    assert [finding["check"] for finding in audited.findings("drift")] == ["admission/bypassed"]
    assert VALIDATING in {finding["object"]["kind"] for finding in plain.findings()}


def test_what_cannot_be_audited_is_an_error(scene):
    scene.audit(resource="pids").assert_error('no resource named "pids"')
    scene.audit(resource="tokenreviews").assert_error("not stored")
    scene.run("admission", "audit", "pods", "-n", "absent").assert_error("no namespace")
    scene.audit("--rate", "fast").assert_error("--rate")
    assert (scene.audit().code, scene.audit().report["areas"][0]["status"]) == (0, "not-applicable")


def test_ctrl_c_in_the_first_pass_ends_a_watch_as_unknown(modern):
    modern.create_pods(*(f"pod-{number}" for number in range(30)))
    seen = []
    enforce(
        modern, modern.configuration(judge=lambda request: seen.append(1) or {"allowed": request["name"] != "witness"})
    )
    seen.clear()
    with modern.start("admission", "audit", "pods", "-n", modern.name, "--rate", "1", "--watch", "1h") as audit:
        modern.plane.workspace.wait_for("a dry run", lambda: seen)
        audit.process.send_signal(signal.SIGINT)
        outcome = audit.finish()
    assert outcome.code == 3 and "not all pods were audited" in outcome.stdout
