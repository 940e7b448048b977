"""Sabotage of the rollout checks under our controller, with the status and its gates held to the same answer."""

import contextlib
import json

import pytest
from blackbox import inforce
from rollout_scene import cluster, running_controller, watched_app
from sabotage import breaks, spares

from lab import canary, webhooks
from lab.workspace import free_port

WEBHOOK = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations/inforce"
ALL_CHECKS = [f"rollout/{name}" for name in ("canary-count", "replica-total", "availability", "progress", "protection")]
NOT_EXEMPT = {"matchExpressions": [{"key": "exempt", "operator": "DoesNotExist"}]}


@pytest.fixture(scope="module")
def workplace():
    with cluster("1.34.3") as plane:
        yield plane


@pytest.fixture
def app(frail):
    yield frail
    frail.api.merge(WEBHOOK, {"webhooks": []})


def look(app):
    return app.run("check", "--all", "-o", "json")


def gates(app):
    return [app.run("status", "web", *flags, "--timeout=60s").code for flags in ([], ["--until-approval"])]


def set_webhook(app, **fields):
    app.api.patch(WEBHOOK, {"webhooks": [{"name": "deployments.inforce.dev"} | fields]})


def make_unready(app, image):
    for pod in app.api.get(app.pods)["items"]:
        if canary.image_of(pod) == image:
            unready = {"status": {"conditions": [{"type": "Ready", "status": "False"}]}}
            app.api.patch(f"{app.pods}/{pod['metadata']['name']}/status", unready)


@spares(*ALL_CHECKS)
def test_a_first_template_a_pause_a_rollback_and_a_whole_release(app):
    def assert_healthy():
        assert gates(app) == [0, 0]
        app.run("check", "--strict", "-o", "json").assert_in_force(at_least=5)

    app.create("1%", "100%")
    set_webhook(app, namespaceSelector=NOT_EXEMPT)
    assert_healthy()
    app.set_image("v2")
    assert_healthy()
    app.set_image("v1")
    app.wait_for_phase("Healthy", "rolled back")
    assert_healthy()
    app.set_image("v3")
    app.wait_for_step(1)
    app.order("approve")
    app.wait_for_phase("Healthy", "complete")
    assert_healthy()
    return look(app)


@breaks("rollout/protection", "drift", "namespaceSelector")
def test_a_selector_that_leaves_the_namespace_out(app):
    app.create()
    set_webhook(app, namespaceSelector=webhooks.in_namespace("default"))
    app.wait_for_phase("Initial", "namespaceSelector")
    assert gates(app) == [1, 1]
    return look(app)


@breaks("rollout/protection", "warning", "no canary")
def test_a_label_that_exempts_the_namespace_for_a_while(app):
    app.create()
    set_webhook(app, namespaceSelector=NOT_EXEMPT)
    namespace = f"/api/v1/namespaces/{app.name}"
    app.api.merge(namespace, {"metadata": {"labels": {"exempt": "yes"}}})
    app.wait_for_phase("Initial", "namespaceSelector")
    assert look(app).code == 1
    app.set_image("v2")
    app.wait_for_split(v2=8)
    app.api.merge(namespace, {"metadata": {"labels": {"exempt": None}}})
    app.wait_for_phase("Healthy", "no canary")
    return look(app)


@breaks("rollout/protection", "drift", "Ignore")
def test_a_webhook_that_fails_open(app):
    app.create()
    app.controller.kill()  # it would put the policy back within seconds
    set_webhook(app, failurePolicy="Ignore")
    return look(app)


@pytest.mark.parametrize("fault", ["policy", "address"])
def test_it_stops_saying_healthy_until_it_has_mended_its_webhook(app, fault):
    app.create()
    dead = {"url": f"https://127.0.0.1:{free_port()}/admit"}

    def is_noticed():
        set_webhook(app, **{"failurePolicy": "Ignore"} if fault == "policy" else {"clientConfig": dead})
        return app.status()["phase"] == "Initial"

    app.wait("it to notice", is_noticed)
    app.wait_for_phase("Healthy")


@breaks("rollout/protection", "drift", "no controller leads")
def test_a_controller_that_is_down_for_longer_than_its_lease(app):
    app.create()
    app.controller.kill()
    app.wait("the Lease to run out", lambda: look(app).code == 1)
    assert gates(app) == [1, 1] and "Healthy" not in app.run("status", "web").stdout
    return look(app)


@breaks("rollout/protection", "warning", "no canary")
def test_a_template_that_came_together_with_its_rollout(app):
    app.kubectl("apply", "-f", "-", manifest=canary.deployment(replicas=5))
    app.wait_for_split(v1=5)
    both = {
        "apiVersion": "v1",
        "kind": "List",
        "items": [canary.deployment("v2", replicas=5), canary.rollout(1, "100%")],
    }
    app.kubectl("apply", "-f", "-", manifest=both)
    assert "had no canary" in app.run("status", "web", "--watch", "--timeout=60s").stdout
    outcome = look(app)

    app.set_image("v3")
    app.wait_for_step(1)
    app.order("approve")
    app.wait_for_phase("Healthy", "complete")
    app.check().assert_in_force()
    return outcome


def test_a_release_that_ended_under_the_first_form_of_the_status_had_its_canary(app):
    app.release("1%", "100%")
    app.order("approve")
    app.wait_for_phase("Healthy", "complete")
    app.controller.terminate()
    app.api.merge(f"{app.rollout}/status", {"status": {"inforce": {"released": None, "probed": None}}})
    app.controller.start()
    app.wait("a new probe", lambda: app.status()["inforce"].get("probed"))
    app.check().assert_in_force()


@breaks("rollout/availability", "drift", "0 of 1")
def test_the_only_canary_turns_unready_in_its_pause(app):
    app.release(progressDeadlineSeconds=4)
    make_unready(app, "v2")
    app.wait_for_phase("Progressing", "waits for its canaries")
    assert app.run("status", "web", "--until-approval", "--timeout=60s").code == 1
    assert app.status()["inforce"]["reason"] == "ProgressDeadlineExceeded"
    app.wait("the check's deadline", lambda: look(app).report["summary"]["pending"] == 0)
    return look(app)


@breaks("rollout/availability", "drift", "0 of 8")
def test_every_pod_turns_unready_outside_a_release(app):
    app.create(progressDeadlineSeconds=3)
    make_unready(app, "v1")
    app.wait("the deadline", lambda: look(app).code == 1)
    return look(app)


@breaks("rollout/progress", "drift", "no progress")
def test_canaries_that_never_come_up(app):
    app.create(progressDeadlineSeconds=3)
    app.set_image("broken")
    assert app.run("status", "web", "--until-approval", "--timeout=60s").code == 1
    return look(app)


@breaks("rollout/replica-total", "drift")
def test_a_scale_in_mid_release_with_no_controller(app):
    app.release()
    app.controller.kill()
    app.scale(20)
    return look(app)


def user_of_the_released_role(plane, user, *command):
    """Less the rights that were added to it since."""
    roles = inforce("rbac", *command, "--user", user, "-o", "json").report
    for rule in [rule for role in roles["items"] for rule in role.get("rules", [])]:
        is_new_for_check = "nonResourceURLs" in rule or rule["resources"] == ["leases"]
        if is_new_for_check if command == ("check",) else rule["resources"] == ["namespaces"]:
            rule["verbs"] = ["none"]
        if command[0] == "controller" and rule.get("resourceNames") == ["inforce"]:
            rule["verbs"] = ["get", "update"]
        if rule.get("resources", [""])[0].startswith(("statefulsets", "daemonsets", "controllerrevisions")):
            rule["verbs"] = ["none"]
        if command[0] == "controller" and rule.get("resources") == ["pods"]:
            rule["verbs"] = ["list"]
    plane.kubectl("apply", "-f", "-", stdin=json.dumps(roles).encode())
    for namespace in ("", "default"):
        plane.grant(f"{user}-marker", ["get"], ["pods"], namespace)
    return plane.kubeconfig_for(user)


def test_the_released_roles_still_do(workplace, name, tmp_path):
    old_controller = user_of_the_released_role(workplace, f"{name}-controller", "controller", "-n", "default")
    with contextlib.ExitStack() as cleanup:
        controller = cleanup.enter_context(running_controller(workplace, kubeconfig=old_controller))
        app = cleanup.enter_context(watched_app(workplace, controller.wait_until_it_leads(), name, tmp_path))
        app.release()
        # Each is said once in a term, and a busy machine can cost it the short Lease.
        term = controller.log().rpartition("info leading")[2]
        assert controller.page("/healthz") == "ok\n" and term.count("protection is not proved again") == 2
        assert (term.count("only Deployments are released"), term.count("no failing canary is noticed")) == (3, 1)
        workplace.ensure_namespace(f"{name}-db")
        rollouts = f"{canary.ROLLOUTS}/namespaces/{name}-db/rollouts"
        workplace.api.create(rollouts, canary.rollout(kind="StatefulSet"))
        app.wait("its word on the role", lambda: "may not watch statefulsets" in str(workplace.api.get(rollouts)))
        workplace.api.delete(rollouts)

        arguments = [
            "check",
            "-n",
            name,
            "-o",
            "json",
            "--kubeconfig",
            user_of_the_released_role(workplace, name, "check"),
        ]
        outcome = inforce(*arguments)
        outcome.assert_in_force()
        gaps = {(gap["check"].startswith("workload/"), gap.get("right")) for gap in outcome.report["notChecked"]}
        assert {right for is_workloads, right in gaps if not is_workloads} == {"get /metrics", "list leases"}
        assert (True, "list statefulsets.apps") in gaps
        assert inforce(*arguments, "--strict").code == 3
