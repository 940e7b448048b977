"""What becomes of the owner's routes and Service, and what each router can and can't do."""

import json

import pytest
from blackbox import inforce
from traffic_scene import RoutedApp

from lab import canary
from lab.api import ApiError
from lab.traffic import manifests
from lab.traffic.manifests import http_route, ingress, rule, step

THROTTLE = "200ms"
TESTER = [{"headers": [{"name": "tester", "value": "yes"}]}]
REDIRECT = {
    "matches": [{"path": {"type": "Exact", "value": "/old"}}],
    "filters": [{"type": "RequestRedirect", "requestRedirect": {"hostname": "elsewhere.test", "statusCode": 302}}],
}


def add_another_app(app, name="other"):
    app.apply(canary.deployment(name, name, replicas=1), manifests.service(name, app=name))


def test_the_owners_rules_and_weights_survive(app):
    add_another_app(app)
    app.serve(4, route=http_route(app.host, REDIRECT, rule("/shared", web=3, other=1), rule("/api", other=1), rule()))
    app.route(step(1, 20), step("100%"), grace=0)
    app.set_image("v2")
    app.wait_for_step(1)
    assert app.splits("/", v1=80, v2=20) and app.splits("/shared", v1=60, v2=15, other=25)
    assert (app.sample(10, "/api"), app.sample(1, "/old")) == ({"other": 10}, {"302": 1})
    app.order("promote")
    app.wait_until_given_back()


@pytest.mark.parametrize("how", [["apply", "--server-side"], ["apply"], ["replace"]], ids=" ".join)
def test_an_apply_in_mid_release_keeps_the_split_and_is_what_is_left(app, how):
    app.serve(4)
    app.route(step(1, 20), step("100%"), grace=0)
    app.set_image("v2")
    app.wait_for_step(1)
    service = manifests.service()
    service["spec"]["ports"].append({"name": "more", "port": 81})
    with app.no_request_fails():
        for route in (http_route(app.host), http_route(app.host, rule(), rule("/new", web=7))):
            app.apply(service, route, how=how)
            assert "pod-template-hash" in app.api.get(f"{app.services}/web")["spec"]["selector"]
            app.assert_share(20)
    app.wait("the new rule", lambda: app.splits("/new", v1=80, v2=20))
    app.wait("the new port", lambda: len(app.api.get(f"{app.services}/web-canary")["spec"]["ports"]) == 2)
    app.order("promote")
    app.wait_for_hand_back(v2=4)
    left = app.routing()
    app.apply(service, route, how=how)
    assert left == app.routing() and set(left) == set(app.before)


def test_an_edit_of_the_split_route_is_kept_without_the_split(app):
    app.serve(4)
    app.route(step(1, 20), step("100%"), grace=0)
    app.set_image("v2")
    app.wait_for_step(1)
    stored = app.api.get(f"{app.routes}/web")
    stored["spec"]["rules"][0]["timeouts"] = {"request": "5s"}
    stored["metadata"].pop("resourceVersion")
    app.apply(stored, how=["replace"])
    app.assert_share(20)
    app.order("abort")
    app.before["httproutes", "web"][0]["rules"][0]["timeouts"] = {"request": "5s"}
    app.wait_until_given_back()


def test_an_ingress_is_never_edited_and_its_canary_follows_it(new_app, controller):
    app = new_app(controller, "ingress")
    add_another_app(app)
    app.serve(4, route=ingress(app.host, {"/": "web", "/api": "other"}))
    version = app.api.get(f"{app.ingresses}/web")["metadata"]["resourceVersion"]
    app.route(step(1, 20), step("100%"), grace=0)
    app.set_image("v2")
    app.wait_for_step(1)
    assert app.splits("/", v1=80, v2=20) and app.splits("/api", other=100)
    assert app.api.get(f"{app.ingresses}/web")["metadata"]["resourceVersion"] == version
    weight = "nginx.ingress.kubernetes.io/canary-weight"
    app.api.merge(f"{app.ingresses}/web-canary", {"metadata": {"annotations": {weight: "90"}}})
    app.wait(
        "the weight", lambda: app.api.get(f"{app.ingresses}/web-canary")["metadata"]["annotations"][weight] == "20"
    )
    app.apply(ingress(app.host, {"/shop": "web"}))
    app.wait("the new path", lambda: app.splits("/shop", v1=80, v2=20))


def test_matches_and_weights_take_turns_and_leave_nothing_of_each_other(either):
    app = either
    app.serve(4)
    app.route(step(1, matches=TESTER), step(1, 25), step(2, matches=TESTER), step(3), grace=0)
    app.set_image("v2")
    for number, others, testers in ((1, 0, 100), (2, 25, 25), (3, 0, 100)):
        app.wait_for_step(number)
        assert (app.sample(100)["v2"], app.sample(100, tester="yes")["v2"]) == pytest.approx((others, testers), rel=0.1)
        assert [one["verdict"] for one in app.traffic_findings()] == ["in-force"]
        app.order("approve")
    app.wait_for_step(4)
    assert app.routing() == app.before


def test_an_http_route_matches_paths_and_queries_and_modifies_headers(app):
    app.serve(4)
    matches = [{"path": {"value": "/headers"}}, {"queryParams": [{"name": "beta", "value": "1"}]}]
    modifier = {"set": [{"name": "x-canary", "value": "yes"}]}
    app.route(
        step(1, matches=matches, requestHeaderModifier=modifier), step(1, 50, requestHeaderModifier=modifier), grace=0
    )
    app.set_image("v2")

    def marks():
        answers = [json.loads(app.proxy.get(app.host, "/headers")[1]) for _ in range(10)]
        return {(answer["image"], "x-canary: yes" in answer["headers"]) for answer in answers}

    app.wait_for_step(1)
    assert (app.sample(10), app.sample(10, "/?beta=1"), marks()) == ({"v1": 10}, {"v2": 10}, {("v2", True)})
    app.order("approve")
    app.wait_for_step(2)
    assert marks() == {("v1", False), ("v2", True)}


def test_two_releases_share_one_route(either):
    app = either
    add_another_app(app)
    both = http_route(app.host, rule("/api", other=1), rule())
    app.serve(4, route=both if app.router == "gateway" else ingress(app.host, {"/": "web", "/api": "other"}))
    app.route(step(1, 20), step("100%"), grace=0)
    app.apply(manifests.routed_rollout(app.router, step(1, 50), step("100%"), name="other", grace=0))
    app.kubectl("wait", "rollout/other", "--for=condition=Protected")
    app.set_image("v2")
    app.kubectl("set", "image", "deployment/other", "app=other2")
    assert app.run("status", "other", "--until-approval", "--timeout", "40s").code == 0
    app.wait_for_step(1)
    assert app.splits("/", v1=80, v2=20) and app.splits("/api", other=50, other2=50)
    app.order("promote")
    app.wait_for_phase("Healthy")
    assert app.splits("/api", other=50, other2=50)
    assert app.run("abort", "other").code == 0
    app.wait_until_given_back()


def test_a_stateful_set_is_routed_too(new_app, controller):
    app = new_app(controller, kind=type("Stateful", (RoutedApp,), {"kind": "StatefulSet"}))
    app.deployment = app.deployment.replace("deployments", "statefulsets")
    app.serve(3, lingers=1, workload=canary.stateful_set(replicas=3))
    app.route(step(1, 10), step("100%"), grace=0)
    with app.no_request_fails():
        app.set_image("v2")
        app.wait_for_step(1)
        app.assert_share(10)
        app.order("abort")
        app.wait_until_given_back()


@pytest.mark.parametrize(
    "how", ["deleted", *(pytest.param(way, marks=pytest.mark.slow) for way in ("torn away", "disabled"))]
)
def test_the_routes_are_given_back_when_the_rollout_goes(either, how):
    app = either
    app.serve(4, lingers=1)
    app.route(step(1, 50), step("100%"), grace=0)
    app.set_image("v2")
    app.wait_for_step(1)
    with app.no_request_fails():
        if how == "disabled":
            app.api.merge(app.rollout, {"spec": {"disabled": True}})
        else:
            app.kubectl("delete", "rollout/web", "--cascade=foreground", "--wait=false")
        if how == "torn away":
            app.api.merge(app.rollout, {"metadata": {"finalizers": None}})
        app.wait_for_hand_back(v2=4)
        app.wait("the old pods to end", lambda: not app.pods_of("v1"))
    assert app.routing() == app.before


OBSTACLES = {
    "HTTPRoute web: it does not exist": lambda app: app.api.delete(f"{app.routes}/web"),
    "none of its rules leads to Service web": lambda app: app.apply(http_route(app.host, rule(other=1))),
    "Service web-canary that is not this release's": lambda app: app.apply(manifests.service("web-canary")),
    "Gateway API allows 16": lambda app: app.apply(http_route(app.host, *(rule(f"/{n}") for n in range(16)))),
}


@pytest.mark.parametrize("message", OBSTACLES)
def test_no_canary_starts_while_its_traffic_cannot_be_split(app, message):
    app.serve(2)
    app.route(step(1, 10), step("100%"), grace=0)
    OBSTACLES[message](app)
    app.set_image("v2")
    app.wait_for_phase("Progressing", message)
    app.scale(3)
    app.wait_for_split(v1=3)
    assert not app.pods_made["v2"]
    app.order("promote")
    app.wait_for_hand_back(v2=3)


def test_a_service_that_selects_no_stable_pod_is_not_taken_for_proved(app):
    app.serve(2)
    app.route(step(1, 10), step("100%"), grace=0)
    app.apply(manifests.service(tier="new"))
    app.api.patch(app.deployment, {"spec": {"template": {"metadata": {"labels": {"tier": "new"}}}}})
    app.wait_for_phase("Progressing", "Service web selects none of the stable pods")
    assert app.status()["currentStepState"] == "StepUpgrade" and "weight" not in app.traffic()


def test_a_service_that_has_other_pods_too_is_not_pinned(app):
    app.serve(2)
    stranger = {
        "metadata": {"name": "stranger", "labels": {"app": "web"}},
        "spec": {"containers": [{"name": "app", "image": "s"}]},
    }
    app.api.create(app.pods, stranger)
    app.route(step(1, 10), step("100%"), grace=0)
    app.set_image("v2")
    app.wait_for_phase("Progressing", "also has pod stranger")
    assert app.api.get(f"{app.services}/web")["spec"]["selector"] == {"app": "web"} and not app.pods_made["v2"]


def test_a_service_that_loses_its_selector_holds_no_abort_up(app):
    app.serve(2)
    app.route(step(1, 10), step("100%"), grace=0)
    app.set_image("v2")
    app.wait_for_step(1)
    app.api.merge(f"{app.services}/web", {"spec": {"selector": None}})
    app.order("abort")
    del app.before["services", "web"][0]["selector"]
    app.wait_until_given_back()


def test_the_routing_is_frozen_while_it_is_in_use_and_a_steps_weight_is_not(app):
    app.serve(2)
    app.route(step(1, 10), step("100%"), grace=0)
    app.set_image("v2")
    app.wait_for_step(1)
    with pytest.raises(ApiError, match="abort it first"):
        app.api.merge(app.rollout, manifests.routed_rollout("ingress", step(1, 10), step("100%")))
    app.api.merge(app.rollout, manifests.routed_rollout("gateway", step(1, 30), step("100%"), grace=0))
    app.wait("the new weight", lambda: app.traffic().items() >= {"declared": 30, "inForce": True}.items())
    app.wait_for_step(1)
    app.assert_share(30)


def test_uninstall_gives_the_routes_back(new_app, controller):
    """The last of this file, as it ends the controller."""
    apps = [new_app(controller, router) for router in ("gateway", "ingress")]
    for app in apps:
        app.serve(2)
        app.route(step(1, 10), step("100%"), grace=0)
        app.set_image("v2")
        app.wait_for_step(1)
    controller.terminate()
    outcome = inforce("rollout", "uninstall", "--confirm", env={"KUBECONFIG": controller.plane.kubeconfig})
    assert outcome.code == 0, outcome
    for app in apps:
        app.wait_until_given_back()
