"""What a step waits for, and that a controller may die anywhere on the way."""

import contextlib
import re
import time

import pytest
from rollout_scene import controller_under_its_role, running_controller
from traffic_scene import LINGER

from lab import canary
from lab.api import ApiError
from lab.canary import Controller
from lab.relay import Relay
from lab.traffic.cluster import proxy_flags
from lab.traffic.manifests import http_route, rule, step
from lab.traffic.traefik import PORT, Traefik

THROTTLE = "500ms"


@pytest.mark.parametrize("router", ["gateway", "ingress"])
def test_a_proxy_that_is_cut_off_holds_the_step_and_keeps_the_canaries(cluster, new_app, router):
    with contextlib.ExitStack() as cleanup:
        link = cleanup.enter_context(contextlib.closing(Relay(cluster.plane.port)))
        second = Traefik(cluster.plane, kubeconfig=cluster.plane.kubeconfig_through(link.port), throttle=THROTTLE)
        cleanup.callback(second.close)
        controller = cleanup.enter_context(running_controller(cluster.plane, *proxy_flags(cluster.proxy, second)))
        app = new_app(controller.wait_until_it_leads(), router)
        app.serve(4)
        app.route(step(1, 20), step(1, 50, pause={"duration": 0}), step("100%"))
        app.set_image("v2")
        app.wait_for_step(1)
        app.wait("the stable pod to end", lambda: len(app.pods_of("v1")) == 3)  # which no proxy may miss
        with app.no_request_fails(cluster.proxy, second):
            link.silence()
            app.order("approve")
            app.wait_for_phase("Progressing", f"proxy {second.url} has not loaded")
            time.sleep(3)
            app.wait_for_step(2, "StepUpgrade")
            app.order("abort")
            app.wait("the other proxy", lambda: set(app.sample(50)) == {"v1"})
            time.sleep(3)
            assert app.split()["v2"] == 1 and second.url in app.status()["message"]
            (finding,) = app.traffic_findings()
            assert finding["verdict"] == "pending" and second.url in finding["reason"]
            link.cut()
            app.wait_for_split(v1=4)
        app.wait_until_given_back()


def test_the_check_finds_what_an_accepted_route_hides(cluster, new_app):
    with running_controller(cluster.plane, *proxy_flags(cluster.proxy)) as controller:
        app = new_app(controller.wait_until_it_leads())
        app.serve(2, lingers=0)
        app.route(step(1, 20), step("100%"), grace=0)
        app.set_image("v2")
        app.wait_for_step(1)
    # Or it would mend the first and the last.
    app.kubectl("delete", "mutatingwebhookconfiguration/inforce")
    service = f"{app.services}/web"
    pin = app.api.get(service)["spec"]["selector"]["pod-template-hash"]

    def set_pin(version):
        with contextlib.suppress(ApiError):
            return app.api.merge(service, {"spec": {"selector": {"pod-template-hash": version}}})

    def assert_found(reason, path, **percentages):
        app.wait(percentages, lambda: app.splits(path, **percentages))
        (parent,) = app.api.get(f"{app.routes}/web")["status"]["parents"]
        (finding,) = app.traffic_findings()
        assert {one["status"] for one in parent["conditions"]} == {"True"}
        assert finding["verdict"] == "drift" and reason in finding["reason"]

    app.wait("the webhook to go", lambda: set_pin(None))
    assert_found("selects every version", "/", v1=40, v2=60)
    set_pin(pin)
    app.apply(http_route(app.host, rule("/api"), name="api"))
    assert_found("is shadowed", "/api", v1=100)
    canary.set_ready(app.plane, app.pods_of("v2")[0], False)
    assert_found("no ready endpoint", "/", **{"v1": 80, "503": 20})


def test_the_replicas_of_a_proxys_service_are_each_asked(cluster, new_app):
    replica = Traefik(cluster.plane, "198.18.200.1", throttle=THROTTLE)
    port = {"name": "web", "port": 80, "targetPort": PORT}
    cluster.plane.api.create(
        "/api/v1/namespaces/default/services", {"metadata": {"name": "edge"}, "spec": {"ports": [port]}}
    )
    endpoints = [{"addresses": [f"198.18.200.{n}"], "targetRef": {"kind": "Pod", "name": f"edge-{n}"}} for n in (1, 2)]
    slices = "/apis/discovery.k8s.io/v1/namespaces/default/endpointslices"
    metadata = {"name": "edge", "labels": {"kubernetes.io/service-name": "edge"}}
    cluster.plane.api.create(
        slices,
        {"metadata": metadata, "addressType": "IPv4", "ports": [{"name": "web", "port": PORT}], "endpoints": endpoints},
    )
    with (
        contextlib.closing(replica),
        running_controller(cluster.plane, "--proxies", "traefik=service/default/edge:80") as controller,
    ):
        app = new_app(controller.wait_until_it_leads())
        app.serve(2)
        app.route(step(1, 20), step("100%"))
        app.set_image("v2")
        app.wait_for_phase("Progressing", "proxy edge-2 does not answer")
        assert app.traffic()["weight"] == 0
        cluster.plane.api.merge(f"{slices}/edge", {"endpoints": endpoints[:1]})
        app.wait_for_step(1)
        assert app.traffic()["proof"] == "loaded"


@pytest.mark.parametrize("router", ["gateway", "ingress"])
def test_without_proxies_it_waits_the_grace_period_and_names_the_rung(cluster, new_app, router):
    with running_controller(cluster.plane) as controller:
        app = new_app(controller.wait_until_it_leads(), router)
        app.serve(2)
        app.route(step(1, 20), step("100%"), grace=2)
        with app.no_request_fails():
            app.set_image("v2")
            app.wait_for_phase("Progressing", "the grace period of 2 s")
            app.wait_for_step(1)
            traffic = app.order("status", "-o", "json").report["traffic"]
            assert traffic["proof"] == "endpoints" and "--proxies names no proxy" in traffic["remark"]
            assert "witness" not in str(app.routing()).replace('"witness":false', "")
            app.order("abort")
            app.wait_until_given_back()


def test_a_route_that_no_gateway_accepts_gets_no_weight_and_holds_no_abort_up(cluster, new_app):
    with running_controller(cluster.plane) as controller:
        app = new_app(controller.wait_until_it_leads())
        app.serve(2)
        app.api.merge(f"{app.routes}/web", {"spec": {"parentRefs": [{"name": "none"}]}})
        app.route(step(1, 20), step("100%"), grace=0)
        app.set_image("v2")
        app.wait_for_phase("Progressing", f"Gateway {app.name}/none has said nothing of it")
        assert (app.traffic()["weight"], app.traffic()["proof"]) == (0, "declared")
        app.order("abort")
        app.wait_for_split(v1=2)


@pytest.mark.slow
def test_a_leader_that_may_not_see_the_services_takes_nothing_away(cluster, new_app):
    with controller_under_its_role(cluster.plane, *proxy_flags(cluster.proxy)) as first:
        app = new_app(first)
        app.serve(2)
        app.route(step(1, 20), step("100%"))
        app.set_image("v2")
        app.wait_for_step(1)
    roles = "/apis/rbac.authorization.k8s.io/v1/clusterroles"
    (role,) = (one for one in app.api.get(roles)["items"] if one["metadata"]["name"].startswith("inforce"))
    path = f"{roles}/{role['metadata']['name']}"
    app.api.merge(path, {"rules": [rule for rule in role["rules"] if "services" not in rule["resources"]]})
    with (
        running_controller(
            cluster.plane, *proxy_flags(cluster.proxy), kubeconfig=cluster.plane.kubeconfig_for("controller")
        ) as second,
        app.no_request_fails(),
    ):
        app.controller = second.wait_until_it_leads()
        app.order("promote")
        app.wait_for_phase("Progressing", "may not watch services")
        time.sleep(1)
        assert app.split()["v1"] == 1
        app.api.merge(path, {"rules": role["rules"]})
        app.wait_for_hand_back(v2=2)


@pytest.mark.slow
@pytest.mark.parametrize("router", ["gateway", "ingress"])
@pytest.mark.parametrize("is_blue_green", [False, True], ids=["canary", "blue-green"])
def test_no_request_fails_if_the_leader_is_killed_after_each_of_its_writes(cluster, new_app, router, is_blue_green):
    controller = Controller(cluster.plane, "--lease-duration", "2s", *proxy_flags(cluster.proxy)).start()
    app = new_app(controller.wait_until_it_leads(), router)
    kills = []

    def kill_until(is_there):
        def probe():
            writes = re.findall(rf"{app.name}/web: (?!step|aborted|moving|the |waiting|rolling)(.*)", controller.log())
            if len(writes) > sum(map(len, kills)):
                controller.kill()
                kills.append(writes[sum(map(len, kills)) :])
                controller.start()
            return is_there()

        cluster.plane.workspace.wait_for("the release", probe, seconds=180, every=0.002)

    def is_paused_at(number):
        return lambda: (app.status()["currentStepIndex"], app.status()["currentStepState"]) == (number, "StepPaused")

    try:
        app.serve(4)
        app.route(step("50%", 30), step("100%", 100), is_blue_green=is_blue_green)
        with app.no_request_fails():
            app.set_image("v2")
            kill_until(is_paused_at(1))
            app.assert_share(30)
            app.order("abort")
            kill_until(lambda: app.routing() == app.before)
            app.set_image("v3", LINGER)
            kill_until(is_paused_at(1))
            app.order("promote")
            kill_until(lambda: not app.spec().get("paused"))
        assert app.routing() == app.before and len(kills) > 15, kills
    finally:
        controller.terminate()
