"""Sabotage of rollout/traffic under Kruise and Argo, with the real EndpointSlice controller. No proxy runs here."""

import json

import pytest
from foreign_scene import Stage, foreign_cluster
from sabotage import breaks, findings_of, spares

from lab import canary
from lab.support import wait_for
from lab.traffic import manifests
from lab.traffic.manifests import rule, step
from lab.traffic.traefik import GATEWAY_API, define_gateway_api

CHECK = "rollout/traffic"
ARGOS_LABEL = "rollouts-pod-template-hash"


@pytest.fixture(scope="module")
def cluster():
    with foreign_cluster() as plane:
        define_gateway_api(plane)
        plane.api.create("/api/v1/nodes", {"metadata": {"name": "node"}})
        plane.start_controllers(["endpointslice"])
        yield plane


class Routed(Stage):
    """A release from v1 to v2 that is paused at 20% of the traffic."""

    label = "pod-template-hash"

    def __init__(self, plane, name):
        super().__init__(plane, name)
        self.host = f"{name}.test"

    def apply(self, manifest, namespace=""):
        self.plane.kubectl("-n", namespace or self.name, "apply", "-f", "-", stdin=json.dumps(manifest).encode())
        return self

    def under_kruise(self, router="gateway", state="StepPaused", first=None, **options):
        self.kruise({"v1": 9, "v2": 1} if state != "Completed" else {"v2": 10}, state, **options)
        self.api.merge(self.rollout, manifests.routed_rollout(router, first or step(1, 20), step("50%"), step("100%")))
        self.api.merge(f"{self.rollout}/status", {"status": {"observedGeneration": 2}})
        return self.with_routing(router)

    def under_argo(self, router="gateway", counts=None, **status):
        routing = (
            {"plugins": {"argoproj-labs/gatewayAPI": {"httpRoute": "web"}}}
            if router == "gateway"
            else {"nginx": {"stableIngress": "web"}}
        )
        strategy = {
            "steps": [{"setWeight": 20}, {"pause": {}}],
            "stableService": "web",
            "canaryService": "web-canary",
            "trafficRouting": routing,
        }
        self.label = ARGOS_LABEL
        return self.argo(counts or {"v1": 10, "v2": 2}, spec={"strategy": {"canary": strategy}}, **status).with_routing(
            router
        )

    def with_routing(self, router):
        for number, image in enumerate(("v1", "v2"), 1):
            spec = canary.deployment(image)["spec"]["template"]["spec"] | {"nodeName": "node"}
            pods = f"/api/v1/namespaces/{self.name}/pods"
            self.api.create(
                pods, {"metadata": {"name": image, "labels": {"app": "web", self.label: image}}, "spec": spec}
            )
            self.api.patch(f"{pods}/{image}/status", {"status": {"podIP": f"198.18.0.{number}"}})
            canary.set_ready(self.plane, self.api.get(f"{pods}/{image}"), True)
        self.select("web", "v1", 1).select("web-canary", "v2", 1)
        return (
            self.route(rule(web=80, web_canary=20))
            if router == "gateway"
            else self.apply(manifests.ingress(self.host)).canary_ingress(20)
        )

    def select(self, service, version, endpoints):
        self.apply(manifests.service(service, **{self.label: version} if version else {}))
        slices = f"/apis/discovery.k8s.io/v1/namespaces/{self.name}/endpointslices"
        slices += f"?labelSelector=kubernetes.io/service-name={service}"
        wait_for(
            "the endpoints",
            lambda: [len(one["endpoints"] or []) for one in self.api.get(slices)["items"]] == [endpoints],
        )
        return self

    def route(self, *rules, name="web", host="", namespace="", accepted="True"):
        self.apply(manifests.http_route(host or self.host, *rules, name=name), namespace)
        path = f"{GATEWAY_API}/namespaces/{namespace or self.name}/httproutes/{name}"
        stored = self.api.get(path)
        seen = {"observedGeneration": stored["metadata"]["generation"] - (accepted == "stale"), "reason": "Because"}
        conditions = [
            {"type": "Accepted", "status": accepted} | seen,
            {"type": "ResolvedRefs", "status": "True"} | seen,
        ]
        self.api.merge(
            f"{path}/status",
            {"status": {"parents": [{"parentRef": stored["spec"]["parentRefs"][0], "conditions": conditions}]}},
        )
        return self

    def canary_ingress(self, weight):
        ingress = manifests.ingress(self.host, {"/": "web-canary"}, "web-canary")
        annotations = {"canary": "true", "canary-weight": str(weight)}
        ingress["metadata"]["annotations"] = {
            f"nginx.ingress.kubernetes.io/{key}": value for key, value in annotations.items()
        }
        return self.apply(ingress)

    def delete(self, what):
        self.plane.kubectl("-n", self.name, "delete", *what.split())
        return self


@pytest.fixture
def stage(cluster, name):
    return Routed(cluster, name)


MATCHES = step(1, matches=[{"headers": [{"name": "a", "value": "b"}]}])


@spares(
    CHECK,
    kruise_gateway=lambda stage: stage.under_kruise(),
    kruise_ingress=lambda stage: stage.under_kruise("ingress"),
    argo_gateway=lambda stage: stage.under_argo(),
    argo_ingress=lambda stage: stage.under_argo("ingress"),
    other_backends=lambda stage: stage.under_kruise().route(rule(web=8, web_canary=2, other=30), rule("/api", api=1)),
    another_app_on_a_longer_path=lambda stage: stage.under_kruise().route(rule("/api", api=1), name="api"),
    the_service_on_another_host=lambda stage: stage.under_kruise().route(rule("/api"), name="inner", host="inner.test"),
    a_younger_twin=lambda stage: stage.under_kruise().route(rule(), name="younger"),
    a_shadow_that_is_refused=lambda stage: stage.under_kruise().route(rule("/api"), name="api", accepted="False"),
    another_ingress_to_the_service=lambda stage: stage.under_kruise("ingress").apply(
        manifests.ingress(stage.host, {"/api": "web"}, "api")
    ),
    matches=lambda stage: stage.under_kruise(first=MATCHES).route(rule(), rule(web_canary=1)),
    kruise_idle=lambda stage: stage.under_kruise(state="Completed").select("web", "", 2).route(rule()),
    argo_idle=lambda stage: (
        stage.under_argo(counts={"v2": 10}, stableRS="v2", phase="Healthy")
        .select("web", "v2", 1)
        .route(rule(web=100, web_canary=0))
    ),
)
def test_a_split_that_holds(stage, way):
    return way(stage).check()


@breaks(
    CHECK,
    "drift",
    "gives the canaries",
    route=lambda stage: stage.under_kruise().route(rule(web=50, web_canary=50)),
    one_of_its_rules=lambda stage: stage.under_kruise().route(rule(web=80, web_canary=20), rule("/more")),
    undone_by_an_apply=lambda stage: stage.under_argo().route(rule()),
    ingress=lambda stage: stage.under_argo("ingress").canary_ingress(5),
    left_after_the_release=lambda stage: stage.under_kruise(state="Completed").select("web", "", 2),
    aborted=lambda stage: stage.under_argo(abort=True),
)
def test_another_weight_than_the_steps(stage, way):
    return way(stage).check()


@breaks(
    CHECK,
    "drift",
    "Service web",
    unpinned=lambda stage: stage.under_kruise().select("web", "", 2),
    unpinned_under_argo=lambda stage: stage.under_argo("ingress").select("web", "", 2),
    empty=lambda stage: stage.under_kruise().delete("pod/v2 --force").select("web-canary", "v2", 0),
    of_the_wrong_version=lambda stage: stage.under_argo().select("web-canary", "v1", 1),
    gone=lambda stage: stage.under_kruise("ingress").delete("service/web-canary"),
    left_pinned=lambda stage: stage.under_kruise(state="Completed").route(rule()),
)
def test_a_service_without_its_version(stage, way):
    return way(stage).check()


@breaks(
    CHECK,
    "drift",
    "is shadowed",
    longer_prefix=lambda stage: stage.under_kruise().route(rule("/api"), name="api"),
    through_another_service=lambda stage: (
        stage.under_argo().select("all", "", 2).route(rule("/api", all=1), name="api")
    ),
    older_in_another_namespace=lambda stage: stage.route(
        rule(other=1), name=stage.name, namespace="default"
    ).under_kruise(),
    older_ingress=lambda stage: stage.apply(manifests.ingress(stage.host, {"/": "other"}, "older")).under_kruise(
        "ingress"
    ),
)
def test_a_route_that_takes_its_requests(stage, way):
    return way(stage).check()


@breaks(
    CHECK,
    "drift",
    refused=lambda stage: stage.under_kruise().route(rule(web=80, web_canary=20), accepted="False"),
    gone=lambda stage: stage.under_kruise().delete("httproute/web"),
    no_canary_ingress=lambda stage: stage.under_kruise("ingress").delete("ingress/web-canary"),
    no_rule_for_the_matches=lambda stage: stage.under_kruise(first=MATCHES).route(rule()),
    a_rule_left_from_matches=lambda stage: stage.under_kruise().route(rule(web=80, web_canary=20), rule(web_canary=1)),
    stuck_on_its_way=lambda stage: stage.under_kruise(state="StepTrafficRouting", hours=1).route(rule()),
)
def test_a_route_that_does_not_split(stage, way):
    return way(stage).check()


@breaks(CHECK, "unknown", "has not seen its last change")
def test_a_gateway_that_lags(stage):
    return stage.under_kruise().route(rule(web=80, web_canary=20), accepted="stale").check()


def test_a_redirect_on_one_listener_is_no_shadow(stage):
    redirect = manifests.http_route(stage.host, {"filters": [{"type": "RequestRedirect"}]}, name="to-https")
    redirect["spec"]["parentRefs"][0]["sectionName"] = "http"
    assert stage.apply(redirect).under_kruise().check().code == 0


def test_a_kruise_step_that_covers_every_pod_is_not_judged(stage):
    outcome = stage.under_kruise(first=step(10, 50)).select("web", "", 2).check()
    assert not findings_of(outcome, CHECK) and CHECK in {gap["check"] for gap in outcome.report["notChecked"]}


@breaks(CHECK, "pending")
def test_a_step_on_its_way(stage):
    return stage.under_kruise(state="StepTrafficRouting").route(rule()).check()


def test_under_the_released_role_it_is_not_checked(stage):
    outcome = stage.under_kruise().route(rule()).may_list_all_but("").check()
    assert (outcome.code, findings_of(outcome, CHECK)) == (0, [])
    assert CHECK in {gap["check"] for gap in outcome.report["notChecked"]}
