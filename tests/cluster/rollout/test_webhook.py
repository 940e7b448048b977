"""What the webhook makes of users' writes to Deployments and Rollouts."""

import contextlib
import http.client
import json
import socket
import ssl

import pytest

from lab import canary, webhooks
from lab.api import ApiError
from lab.support import LabError

pytestmark = pytest.mark.threaded

SERVER_SIDE = ("apply", "--server-side", "-f", "-")
WAYS = {"client-side": ("apply", "-f", "-"), "server-side": SERVER_SIDE, "replace": ("replace", "-f", "-")}


@pytest.mark.parametrize("way", WAYS)
def test_no_way_of_applying_releases_the_new_version_to_everyone(app, way):
    app.kubectl(*WAYS["client-side" if way == "replace" else way], manifest=canary.deployment(replicas=8))
    app.wait_for_split(v1=8)
    app.protect("1%")
    new = canary.deployment("v2", replicas=8, paused=False)
    app.kubectl(*WAYS[way], manifest=new)
    app.wait_for_step(1)
    generation = app.api.get(app.deployment)["metadata"]["generation"]
    app.kubectl(*WAYS[way], manifest=new)
    app.kubectl("rollout", "resume", "deployment/web")
    app.api.merge(app.deployment, {"metadata": {"labels": None, "annotations": {"inforce.dev/release": None}}})
    stored = app.api.get(app.deployment)
    assert stored["spec"]["paused"] and stored["metadata"]["labels"] == {"inforce.dev/managed": "true"}
    assert way == "replace" or stored["metadata"]["generation"] == generation

    changed = canary.deployment("v2", surge=2, replicas=12, revisionHistoryLimit=3)
    app.kubectl(*WAYS[way], manifest=changed)
    app.wait_for_split(v1=11, v2=1)
    assert (app.most("v2"), app.pods_made["v2"]) == (1, 1)
    app.order("approve")
    app.wait_for_hand_back(v2=12)
    assert (app.spec()["strategy"], app.spec()["revisionHistoryLimit"]) == (changed["spec"]["strategy"], 3)


def test_server_side_apply_meets_no_conflict_after_the_hand_back(app):
    app.kubectl(*SERVER_SIDE, manifest=canary.deployment(replicas=2, revisionHistoryLimit=5))
    app.wait_for_split(v1=2)
    app.protect("100%")
    app.kubectl(*SERVER_SIDE, manifest=canary.deployment("v2", replicas=2, revisionHistoryLimit=5))
    app.wait_for_hand_back(v2=2)
    app.kubectl(*SERVER_SIDE, manifest=canary.deployment("v2", surge=1, replicas=2, revisionHistoryLimit=2))
    assert app.spec()["strategy"]["rollingUpdate"]["maxSurge"] == 1
    owners = app.api.get(app.deployment)["metadata"]["managedFields"]
    assert not any("f:spec" in entry["fieldsV1"] for entry in owners if entry["manager"].startswith("inforce"))


def test_a_later_webhook_that_changes_the_template_starts_a_canary(app):
    app.create()

    def swap_image(request):
        wanted = request["object"]["metadata"].get("annotations", {}).get("image")
        return webhooks.add("/spec/template/spec/containers/0/image", wanted)(request) if wanted else {"allowed": True}

    with webhooks.webhook_server(app.plane) as server:
        rules = [webhooks.resource_rule("deployments", group="apps", operations=("UPDATE",))]
        rule = webhooks.rule(
            webhooks.MUTATING, "later", webhooks=[server.hook("later", app.name, swap_image, rules=rules)]
        )
        webhooks.store(app.api, rule)
        change = {"metadata": {"annotations": {"image": "v2"}}}
        app.wait("that webhook", lambda: canary.image_of(app.api.merge(f"{app.deployment}?dryRun=All", change)) == "v2")
        app.api.merge(app.deployment, change)
        app.wait_for_step(1)
        assert app.most("v2") == 1
        app.api.merge(app.deployment, {"metadata": {"annotations": {"image": "v1"}}})
        app.wait_for_hand_back(v1=8)
        app.api.delete(webhooks.path_of(rule))
    assert app.spec()["strategy"] == canary.deployment()["spec"]["strategy"]


def test_a_strategy_that_could_not_be_handed_back_is_refused(app):
    app.release()
    with pytest.raises(ApiError, match="may not be 0 when maxSurge is 0"):
        app.api.merge(app.deployment, {"spec": {"strategy": {"rollingUpdate": {"maxSurge": 0}}}})
    with pytest.raises(ApiError, match="changed in mid-release"):
        app.api.merge(app.rollout, {"spec": {"workloadRef": {"name": "other"}}})


def test_a_copy_of_a_held_deployment_keeps_its_canary_and_is_not_left_paused(app):
    app.release()
    copy = app.api.get(app.deployment)
    app.kubectl("replace", "--force", "-f", "-", manifest=copy)
    app.wait("its own ReplicaSets", lambda: app.pods_made["v2"] == 2)
    app.wait_for_split(v1=7, v2=1)
    app.api.delete(app.rollout)
    app.wait_for_hand_back(v2=8)
    assert app.spec()["strategy"] == canary.deployment()["spec"]["strategy"]


def changed(*path, **fields):
    manifest = holder = canary.rollout()
    for key in path:
        holder = holder[key]
    holder.update(fields)
    return manifest


def test_what_is_not_carried_out_is_refused_by_name(app):
    steps = [{"replicas": 1}]
    for manifest, message in [
        (
            canary.rollout(trafficRoutings=[{"service": "web"}]),
            "spec.strategy.canary.trafficRoutings[0]: must name an ingress or a gateway",
        ),
        (canary.rollout({"replicas": 1, "matches": [{"path": {"value": "/"}}]}), "steps[0].matches: inforce does not"),
        (changed("spec", "workloadRef", kind="StatefulSet", apiVersion="apps.kruise.io/v1beta1"), "OpenKruise's"),
        (changed("spec", "strategy", blueGreen={"steps": steps}), "spec.strategy.blueGreen: can't stand beside canary"),
        (changed("spec", "workloadRef", kind="CloneSet"), "spec.workloadRef.kind: inforce does not"),
        (changed("spec", "strategy", canary=None, steps=steps), "spec.strategy.steps: unknown field"),
        (changed(strategy={}), "check its spelling and its indentation"),
        (changed("spec", "workloadRef", name="${APP}"), 'spec.workloadRef.name: "${APP}" holds a placeholder'),
        (canary.rollout("150%"), "steps[0].replicas: must be a number from 1, or from 1% to 100%, and is 150%"),
        (
            canary.rollout({"replicas": 1, "pause": {"duration": "5m"}}),
            "pause.duration: expected a whole number of seconds",
        ),
    ]:
        with pytest.raises(LabError) as refusal:
            app.kubectl("apply", "-f", "-", manifest=manifest)
        assert message in str(refusal.value)
    assert app.api.find(app.rollout) is None


def test_idle_connections_and_bad_requests_do_not_stall_the_server(app):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE

    def status_for(body, **headers):
        with contextlib.closing(
            http.client.HTTPSConnection("127.0.0.1", app.controller.port, context=tls)
        ) as connection:
            connection.request("POST", "/admit", body, headers)
            return connection.getresponse().status

    with contextlib.ExitStack() as idle:
        for _ in range(50):
            idle.enter_context(socket.create_connection(("127.0.0.1", app.controller.port)))
        assert [status_for(body) for body in ("", "[" * 100_000, json.dumps({"request": {}}))] == [400] * 3
        assert status_for("", **{"Content-Length": str(1 << 30)}) == 413
        app.release()
    assert app.controller.metric('inforce_webhook_reviews_total{result="malformed"}') == 3
    assert app.controller.page("/healthz") == "ok\n"
