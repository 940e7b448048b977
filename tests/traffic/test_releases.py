"""Whole releases under load, behind a Traefik that takes up to 2 s to load a change."""

import pytest
from traffic_scene import LINGER

from lab import canary
from lab.traffic.manifests import step


def test_no_request_fails_through_a_release_with_scaling_and_each_pause_has_its_share(either):
    app = either
    app.serve()
    app.route(step(1, 1), step("50%", 40), step("100%"))
    with app.no_request_fails():
        app.set_image("v2")
        app.wait_for_step(1)
        app.wait_for_split(v1=7, v2=1)
        report = app.order("status", "-o", "json").report
        assert (report["traffic"]["declared"], report["traffic"]["proof"]) == (1, "loaded")
        assert 1 <= app.sample(400)["v2"] <= 9
        assert [one["verdict"] for one in app.traffic_findings()] == ["in-force"]
        app.scale(28)
        app.wait_for_split(v1=27, v2=1)
        app.order("approve")
        app.wait_for_step(2)
        app.assert_share(40)
        app.order("approve")
        app.wait_for_hand_back(v2=28)
    app.wait_until_given_back()
    app.check().assert_in_force()


def test_no_request_fails_when_canaries_that_stop_at_once_are_replaced_and_aborted(either):
    app = either
    app.serve()
    app.route(step("50%", 50), step("100%"))
    with app.no_request_fails():
        app.set_image("v2")
        app.wait_for_step(1)
        app.set_image("v3")
        app.wait_for_split(v1=4, v3=4)
        app.wait_for_step(1)
        app.assert_share(50, "v3")
        app.order("abort")
        app.wait_for_split(v1=8)
        app.wait_until_given_back()
        app.assert_share(0)
    app.set_image("v1", LINGER)
    app.wait_for_hand_back(v1=8)


@pytest.mark.slow
def test_blue_green_switches_before_an_old_pod_goes_and_follows_the_autoscaler(either):
    app = either
    app.serve(4, lingers=0)
    app.route(step("100%", 0), step("100%", 100), is_blue_green=True)
    spec = {"scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}, "maxReplicas": 9}
    autoscaler = {"apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler", "metadata": {"name": "web"}}
    with app.no_request_fails():
        app.set_image("v2")
        app.wait_for_step(1)
        app.assert_share(0)
        app.apply(autoscaler | {"spec": spec | {"minReplicas": 6}})
        app.wait_for_split(v1=6, v2=6)
        app.order("approve")
        app.wait_for_step(2)
        app.assert_share(100)
        assert (app.split(), app.status()["blueGreenStatus"]["updatedReadyReplicas"]) == ({"v1": 6, "v2": 6}, 6)
        app.check().assert_in_force()
        # As `kubectl kruise rollout approve` does.
        app.api.merge(f"{app.rollout}/status", {"status": {"blueGreenStatus": {"currentStepState": "StepReady"}}})
        while app.spec().get("paused"):
            assert set(app.sample(20)) == {"v2"}
        app.wait_for_split(v2=6)
    app.wait_until_given_back()


@pytest.mark.slow
def test_the_weight_goes_when_the_canaries_have_no_endpoint_and_comes_back_with_them(either):
    app = either
    app.serve(4)
    app.route(step(1, 30), step("100%"))
    app.set_image("v2")
    app.wait_for_step(1)
    (pod,) = app.pods_of("v2")
    canary.set_ready(app.plane, pod, False)
    app.wait("no weight", lambda: (app.traffic().get("weight"), app.traffic().get("proof")) == (0, "loaded"))
    app.assert_share(0)
    canary.set_ready(app.plane, pod, True)
    app.wait("the weight", lambda: app.traffic()["inForce"])
    app.assert_share(30)


@pytest.mark.slow
@pytest.mark.parametrize("surge", [0, 1])
def test_with_little_room_the_weight_keeps_pace_with_the_pods_both_ways(app, surge):
    app.serve(6, workload=canary.deployment(replicas=6, surge=surge, unavailable=2 - 2 * surge))
    app.route(step(4, 70), step("100%"))
    seen = set()

    def has_come_to(**split):
        seen.add((app.traffic().get("weight", 0), app.history[-1].get("v1")))
        return app.split() == split

    with app.no_request_fails():
        app.set_image("v2", LINGER)
        app.wait("the step", lambda: has_come_to(v1=2, v2=4))
        app.wait_for_step(1)
        app.order("abort")
        app.wait("the abort", lambda: has_come_to(v1=6))
    # No stable pod has had more than twice its usual requests.
    assert max((100 - weight) * 6 / stable for weight, stable in seen) <= 200, seen
