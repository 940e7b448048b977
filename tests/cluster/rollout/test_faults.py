"""The controller through crashes, elections, outages and the rotation of its certificate."""

import contextlib
import json
import os
import random
import signal
import time

import pytest
from rollout_scene import running_controller, watched_app

from lab import canary
from lab.api import ApiError
from lab.relay import Relay

pytestmark = pytest.mark.threaded

WEBHOOK = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations/inforce"
USERS_STRATEGY = canary.deployment()["spec"]["strategy"]


def test_while_it_is_down_only_managed_deployments_are_refused(frail):
    frail.release()
    deployments = frail.deployment.removesuffix("/web")
    frail.api.create(deployments, canary.deployment("other", "plain", replicas=0))
    frail.controller.kill()
    with pytest.raises(ApiError, match="failed calling webhook"):
        frail.set_image("v3")
    frail.api.patch(f"{deployments}/plain", canary.with_image("another"))
    frail.scale(28)
    (finding,) = frail.check().findings("drift")
    assert (finding["check"], finding["declared"], finding["actual"]) == ("rollout/replica-total", 28, 8)
    frail.controller.start()
    frail.wait_for_split(v1=27, v2=1)
    frail.controller.kill()
    frail.order("abort")
    assert frail.run("status", "web").code == 3
    frail.controller.start()
    frail.wait_for_split(v1=28)


def test_a_reused_replica_set_scaled_while_it_is_down(frail):
    frail.api.create(frail.deployment.removesuffix("/web"), canary.deployment("v2", replicas=4))
    frail.wait_for_split(v2=4)
    frail.set_image("v1")
    frail.wait_for_split(v1=4)
    frail.scale(8)
    frail.wait_for_split(v1=8)
    frail.protect("50%", "100%")
    frail.set_image("v2")
    frail.wait_for_step(1)
    frail.controller.kill()
    frail.scale(4)  # as the canary has, and as it was last sized for
    frail.wait_for_the_built_in_controller()
    assert {one["spec"]["replicas"] for one in frail.api.get(frail.sets)["items"]} == {4}
    frail.controller.start()
    frail.wait_for_split(v1=2, v2=2)


def test_the_way_out_by_hand(frail):
    frail.release()
    frail.controller.kill()
    frail.api.delete(WEBHOOK)
    assert "is gone" in frail.check().findings("drift")[0]["reason"]
    frail.set_image("v1")
    saved = frail.kubectl("get", "deployment", "web", "-o", r"jsonpath={.metadata.annotations.inforce\.dev/release}")
    frail.kubectl("patch", "deployment", "web", "--type=merge", "-p", json.dumps({"spec": json.loads(saved)["spec"]}))
    frail.wait_for_hand_back(v1=8)
    assert frail.pods_made["v1"] == 9
    frail.controller.start()
    frail.wait_for_phase("Healthy")
    assert frail.spec()["strategy"] == USERS_STRATEGY


def test_it_is_not_healthy_until_its_webhook_acts(frail):
    frail.api.create(frail.deployment.removesuffix("/web"), canary.deployment())
    hooks = {"webhooks": [{"name": "deployments.inforce.dev", "namespaceSelector": {"matchLabels": {"a": "b"}}}]}
    frail.api.patch(WEBHOOK, hooks)
    frail.api.create(frail.rollout.removesuffix("/web"), canary.rollout())
    frail.wait_for_phase("Initial", "the webhook does not act")
    frail.api.delete(WEBHOOK)
    frail.wait_for_phase("Healthy")


def test_sigkill_at_random_moments(frail):
    chance = random.Random(4)
    frail.create({"replicas": "1%"}, "50%", "100%", surge=2)
    frail.set_image("v2")

    def crash_and_return():
        time.sleep(chance.uniform(0, 0.08))
        frail.controller.kill()
        # As its running out would, but sooner.
        frail.api.merge(
            "/apis/coordination.k8s.io/v1/namespaces/default/leases/inforce-controller",
            {"spec": {"holderIdentity": ""}},
        )
        frail.controller.start()

    for size in (8, 28, 12, 2, 20, 8, 28):
        crash_and_return()
        frail.scale(size)
    frail.wait_for_split(v1=27, v2=1)
    frail.wait_for_step(1)
    assert (frail.most("v2"), frail.pods_made["v2"]) == (1, 1)
    frail.history.clear()
    for _ in range(2):
        frail.order("approve")
        for _ in range(8):
            crash_and_return()
        if frail.status()["canaryStatus"]["currentStepIndex"] < 3:
            frail.wait_for_step(2)
            assert frail.most("v2") == 14
    frail.wait_for_hand_back(v2=28)
    assert all(28 <= sum(counts.values()) <= 30 for counts in frail.history)
    assert (frail.spec()["strategy"], frail.pods_made["v2"]) == (canary.deployment(surge=2)["spec"]["strategy"], 28)


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL, signal.SIGSTOP])
def test_another_replica_takes_over(frail, ending):
    frail.release()
    first = frail.controller
    with running_controller(frail.plane) as second:
        # The one that doesn't lead serves the webhook too, under the same authority.
        hook = {"name": "deployments.inforce.dev", "clientConfig": {"url": f"https://127.0.0.1:{second.port}/admit"}}
        frail.wait(
            "the second to be asked",
            lambda: (
                frail.api.patch(WEBHOOK, {"webhooks": [hook]})
                and frail.api.merge(frail.deployment, {})
                and second.metric("inforce_webhook_reviews_total")
            ),
        )
        assert (first.metric("inforce_controller_leader"), second.metric("inforce_controller_leader")) == (1, 0)
        if ending == signal.SIGTERM:
            assert first.terminate() == 0
        elif ending == signal.SIGKILL:
            first.kill()
        else:
            os.kill(first.pid, signal.SIGSTOP)
        frail.controller = second
        frail.scale(28)
        frail.wait_for_split(v1=27, v2=1)
        if ending == signal.SIGSTOP:
            before = first.log()
            os.kill(first.pid, signal.SIGCONT)
            frail.wait("it to step down", lambda: "no longer leading" in first.log())
            assert "scale" not in first.log().removeprefix(before)
        frail.set_image("v3")
        frail.wait_for_split(v1=27, v3=1)
    assert (frail.most("v2"), frail.most("v3")) == (1, 1)


@contextlib.contextmanager
def release_behind_a_relay(plane, name, folder, lease):
    with (
        contextlib.closing(Relay(plane.port)) as link,
        running_controller(
            plane, "--lease-duration", lease, kubeconfig=plane.kubeconfig_through(link.port)
        ) as controller,
        watched_app(plane, controller.wait_until_it_leads(), name, folder) as app,
    ):
        app.release()
        yield link, controller, app


def test_an_api_server_restart_and_an_expired_watch(workplace, name, tmp_path):
    with release_behind_a_relay(workplace, name, tmp_path, lease="60s") as (link, controller, app):
        link.ports = []
        link.cut()
        app.scale(28)
        # The new process's cache holds no earlier event, so the watches can't resume.
        workplace.kill_api_server(workplace.servers[0])
        workplace.start_api_server(workplace.servers[0])
        link.ports = [workplace.port]
        app.wait_for_split(v1=27, v2=1)
        assert "too old resource version" in controller.log() and app.most("v2") == 1
        app.order("approve")
        app.wait_for_split(v1=14, v2=14)


def test_a_cache_that_lags_causes_no_second_write(workplace, name, tmp_path):
    with release_behind_a_relay(workplace, name, tmp_path, lease="15s") as (link, controller, app):
        time.sleep(0.5)
        writes = 'inforce_controller_actions_total{action="move"'
        before = controller.metric(writes)
        link.delayed = {max(link.bytes_back, key=link.bytes_back.get)}  # the busiest connection has the watches
        link.delay = 1.5
        app.scale(28)
        app.wait_for_split(v1=27, v2=1)
        time.sleep(3)
        assert controller.metric(writes) == before + 1


def test_the_certificate_is_rotated_with_no_refused_write(workplace, name, tmp_path):
    secret = "/api/v1/namespaces/default/secrets/inforce-webhook"
    workplace.api.delete(secret, missing_ok=True)
    with (
        running_controller(workplace, "--certificate-lifetime", "20s") as controller,
        watched_app(workplace, controller.wait_until_it_leads(), name, tmp_path) as app,
    ):
        app.create(replicas=1)
        expiry = "inforce_webhook_certificate_expiry_timestamp_seconds"
        first = controller.metric(expiry)
        while time.time() < first + 2:
            # A change of the configuration makes the server connect anew.
            app.api.patch(WEBHOOK, {"metadata": {"labels": {"at": str(time.time())}}})
            app.api.merge(app.deployment, {"metadata": {"labels": {"at": str(time.time())}}})
            time.sleep(0.2)
        assert controller.metric(expiry) > first
        app.set_image("v2")
        app.wait_for_step(1)
        assert "PRIVATE KEY" not in controller.log()
    workplace.api.delete(secret)
