"""Starting beside Kruise, and moving over from it."""

import datetime
import json

import pytest
from blackbox import inforce
from rollout_scene import cluster, running_controller, watched_app

from lab import canary, kruise, webhooks
from lab.api import ApiError
from lab.canary import ROLLOUTS
from lab.https import https_server
from lab.kruise import CRD, HOME
from lab.workspace import free_port

MANAGER = "kruise-rollout-controller-manager"


@pytest.fixture(params=["1.22.4", "1.34.3"])
def fresh(request):
    with cluster(request.param) as plane:
        plane.ensure_namespace(HOME)
        yield plane


def run(plane, *arguments):
    return inforce(*arguments, env={"KUBECONFIG": plane.kubeconfig})


def start(plane, *flags):
    return run(plane, "controller", "--webhook-url", f"https://127.0.0.1:{free_port()}", *flags)


def takeover(plane, *flags):
    return run(plane, "rollout", "takeover", "-o", "json", *flags)


def obstacles(outcome):
    return {one["object"]: one["reason"] for one in outcome.report["obstacles"]}


def register_kruises_webhooks(plane):
    for kind, phase, rule in [
        (webhooks.MUTATING, "mutating", webhooks.resource_rule("deployments", group="apps", operations=("UPDATE",))),
        (
            webhooks.VALIDATING,
            "validating",
            webhooks.resource_rule("rollouts", group="rollouts.kruise.io") | {"apiVersions": ["*"]},
        ),
    ]:
        hook = {"name": "hook.kb.io", "clientConfig": kruise.dead_service("/"), "rules": [rule], "sideEffects": "None"}
        hook["admissionReviewVersions"] = ["v1"]
        webhooks.store(plane.api, webhooks.rule(kind, f"kruise-rollout-{phase}-webhook-configuration", webhooks=[hook]))


def test_it_says_why_it_will_not_start(fresh):
    start(fresh).assert_error("--install-crds")
    run(fresh, "controller").assert_error("--webhook-url")
    takeover(fresh).assert_error("nothing to take over")
    now = datetime.datetime.now(datetime.UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
    leases = f"/apis/coordination.k8s.io/v1/namespaces/{HOME}/leases"
    held = {"holderIdentity": "kruise", "leaseDurationSeconds": 600, "renewTime": now}
    fresh.api.create(leases, {"metadata": {"name": "71ddec2c.kruise.io"}, "spec": held})
    start(fresh, "--install-crds").assert_error("Kruise Rollout's controller is running", "71ddec2c.kruise.io")
    assert fresh.api.find(CRD) is None
    fresh.api.delete(leases)
    with running_controller(fresh) as first:
        first.wait_until_it_leads()
        start(fresh, "-n", HOME).assert_error('run in namespace "default"')
        start(fresh, "--listen", f"127.0.0.1:{first.port}").assert_error("--listen", "in use")


def test_no_rollout_is_lost_on_the_way_from_kruise(fresh, tmp_path):
    kruise.install_crd(fresh)
    kruise.hold_release(fresh, "busy", 2, {"v1": 1, "v2": 1})
    for namespace, manifest in [
        ("routed", canary.rollout(trafficRoutings=[{"service": "web"}])),
        ("shop", canary.rollout()),
    ]:
        fresh.ensure_namespace(namespace)
        manifest["metadata"]["finalizers"] = ["rollouts.kruise.io/rollout"] * (namespace == "shop")
        before = fresh.api.create(f"{ROLLOUTS}/namespaces/{namespace}/rollouts", manifest)
    fresh.api.merge(f"{ROLLOUTS}/namespaces/shop/rollouts/web/status", {"status": {"phase": "Healthy"}})
    fresh.api.create("/apis/apps/v1/namespaces/shop/deployments", canary.deployment(replicas=8))
    fresh.api.create(f"/apis/apps/v1/namespaces/{HOME}/deployments", canary.deployment(name=MANAGER))
    register_kruises_webhooks(fresh)
    theirs = fresh.api.get(CRD)["spec"]

    start(fresh, "--install-crds").assert_error("Kruise Rollout's controller is running", "--replicas=0")
    blocked = takeover(fresh, "--confirm")
    assert blocked.code == 1 and set(obstacles(blocked)) == {"rollout busy/web", "rollout routed/web", "Kruise Rollout"}
    assert (
        "mid-release" in obstacles(blocked)["rollout busy/web"]
        and "trafficRoutings" in obstacles(blocked)["rollout routed/web"]
    )
    for namespace in ("busy", "routed"):
        fresh.api.delete(f"{ROLLOUTS}/namespaces/{namespace}/rollouts/web")
    fresh.kubectl("-n", HOME, "scale", "deployment", MANAGER, "--replicas=0")
    fresh.workspace.wait_for("no obstacle", lambda: not obstacles(takeover(fresh)))
    start(fresh, "--install-crds").assert_error("someone else's", "inforce rollout takeover")
    assert (takeover(fresh).code, fresh.api.get(CRD)["spec"]) == (1, theirs)

    for _ in range(2):
        assert takeover(fresh, "--confirm").code == 0
    assert run(fresh, "rollout", "check", "-n", "shop").code == 1
    assert run(fresh, "rollout", "status", "web", "-n", "shop").code == 3
    with pytest.raises(ApiError, match="crd-is-guarded-by-inforce"):
        fresh.api.delete(CRD)
    with running_controller(fresh) as controller, watched_app(fresh, controller, "shop", tmp_path) as app:
        app.wait_for_phase("Healthy", "starts a canary")
        after = app.api.get(app.rollout)
        assert (after["metadata"]["uid"], after["spec"]) == (before["metadata"]["uid"], before["spec"])
        assert after["metadata"]["finalizers"] == ["inforce.dev/rollout"]
        with pytest.raises(ApiError, match="every Rollout would go with it"):
            fresh.api.delete(CRD)  # as `helm uninstall` does
        app.set_image("v2")
        app.wait_for_split(v1=7, v2=1)


def test_rollouts_stored_as_v1alpha1_are_converted_while_kruise_still_can(fresh):
    """And server-side apply, which remembers the version that each field was written in, goes on working."""

    def convert(call):
        review = json.loads(call.body)
        request = review.pop("request")
        objects = [one | {"apiVersion": request["desiredAPIVersion"]} for one in request["objects"]]
        review["response"] = {"uid": request["uid"], "convertedObjects": objects, "result": {"status": "Success"}}
        for one in objects:
            one["spec"] = canary.rollout()["spec"] if one["apiVersion"].endswith("beta1") else {"objectRef": {}}
        call.reply(json.dumps(review).encode(), headers={"Content-Type": "application/json"})

    kruise.define_rollouts(fresh, "rollouts.kruise.io", [kruise.version("v1alpha1")])
    old = canary.rollout() | {"apiVersion": "rollouts.kruise.io/v1alpha1", "spec": {"objectRef": {}}}
    fresh.kubectl("apply", "--server-side", "-f", "-", stdin=json.dumps(old).encode())
    takeover(fresh).assert_error("upgrade Kruise Rollout")
    with (
        webhooks.webhook_server(fresh) as server,
        https_server(fresh.authority.server("IP:127.0.0.1"), convert) as port,
    ):
        client = {"url": f"https://127.0.0.1:{port}/convert", "caBundle": server.ca_bundle}
        versions = [kruise.version("v1alpha1", is_stored=False), kruise.version("v1beta1")]
        fresh.api.merge(CRD, {"spec": {"versions": versions, "conversion": kruise.conversion(client)}})
        fresh.workspace.wait_for("v1beta1", lambda: fresh.api.find(f"{ROLLOUTS}/rollouts"))
        assert takeover(fresh, "--confirm").code == 0
    assert fresh.api.get(CRD)["status"]["storedVersions"] == ["v1beta1"]
    assert fresh.api.get(f"{ROLLOUTS}/namespaces/default/rollouts/web")["spec"] == canary.rollout()["spec"]

    with running_controller(fresh) as controller:
        controller.wait_until_it_leads()
        fresh.workspace.wait_for("v1alpha1", lambda: fresh.api.find("/apis/rollouts.kruise.io/v1alpha1/rollouts"))
        reference = {"workloadRef": canary.rollout()["spec"]["workloadRef"]}
        old["spec"] = {"objectRef": reference, "strategy": {"canary": {"steps": [{"weight": 30}]}}}
        for manifest, replicas in ((old, "30%"), (canary.rollout("40%"), "40%")):
            fresh.kubectl("apply", "--server-side", "-f", "-", stdin=json.dumps(manifest).encode())
            stored = fresh.api.get(f"{ROLLOUTS}/namespaces/default/rollouts/web")["spec"]
            assert stored["strategy"]["canary"]["steps"][0]["replicas"] == replicas


def test_a_stateful_set_stands_in_the_way_only_in_mid_release(fresh):
    kruise.install_crd(fresh)
    fresh.api.create(f"{ROLLOUTS}/namespaces/default/rollouts", canary.rollout(kind="StatefulSet"))
    fresh.api.create("/apis/apps/v1/namespaces/default/statefulsets", canary.stateful_set())
    assert obstacles(takeover(fresh)) == {}
    fresh.kubectl("annotate", "statefulset/web", "rollouts.kruise.io/in-progressing={}")
    assert "mid-release" in obstacles(takeover(fresh))["rollout default/web"]
