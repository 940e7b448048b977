"""Rollouts as v1alpha1 beside v1beta1, and the CRD's schema."""

import copy
import json

import pytest
from blackbox import inforce
from rollout_scene import cluster
from styles_scene import Extra, Styled

from lab import canary
from lab.support import LabError

STYLE = "rollouts.kruise.io/rolling-style"


def as_alpha(*steps, **annotations):
    beta = canary.rollout()
    spec = {"objectRef": {"workloadRef": beta["spec"]["workloadRef"]}, "strategy": {"canary": {"steps": list(steps)}}}
    metadata = {"name": "web", "annotations": annotations}
    return beta | {"apiVersion": "rollouts.kruise.io/v1alpha1", "metadata": metadata, "spec": spec}


def start(app):
    app.api.create(app.deployment.removesuffix("/web"), canary.deployment(replicas=5))
    app.wait("v1alpha1", lambda: app.api.find(app.rollout.replace("v1beta1", "v1alpha1").removesuffix("/web")))


@pytest.mark.parametrize("flags", [[], ["--server-side"]], ids=["client-side", "server-side"])
@pytest.mark.parametrize(("style", "annotations"), [(Extra, {}), (Styled, {STYLE: "Partition"})])
def test_v1alpha1_has_kruises_meaning(styled, style, annotations, flags):
    app = styled(style)
    start(app)
    manifest = as_alpha({"weight": 20, "pause": {}}, {"weight": 10, "replicas": 3}, {"weight": 100}, **annotations)
    app.kubectl("apply", *flags, "-f", "-", manifest=manifest)
    app.wait_for_phase("Healthy")
    stored = app.api.get(app.rollout)["spec"]
    assert stored["workloadRef"]["name"] == "web" and "objectRef" not in stored
    assert stored["strategy"]["canary"] == {
        "enableExtraWorkloadForCanary": style is Extra,
        "steps": [
            {"traffic": "20%", "replicas": "20%", "pause": {}},
            {"traffic": "10%", "replicas": 3},
            {"traffic": "100%", "replicas": "100%"},
        ],
    }
    assert app.api.get(app.rollout.replace("v1beta1", "v1alpha1"))["spec"] == manifest["spec"]
    app.set_image("v2")
    app.wait_for_canaries("v2", 1, 5)
    manifest["spec"]["strategy"]["canary"]["steps"][0]["weight"] = 40
    app.kubectl("apply", *flags, "-f", "-", manifest=manifest)
    app.wait_for_canaries("v2", 2, 5)
    assert "no router" in app.run("status", "web").stdout


def test_a_v1beta1_rollout_survives_a_write_as_v1alpha1(app):
    start(app)
    app.protect(2, {"replicas": "50%", "traffic": "5%"})
    before, path = app.api.get(app.rollout), app.rollout.replace("v1beta1", "v1alpha1")
    assert app.api.get(path)["metadata"]["annotations"] == {STYLE: "partition"}
    app.api.merge(path, {"metadata": {"labels": {"team": "a"}}})
    after = app.api.get(app.rollout)
    assert (after["spec"], after["status"]["inforce"]) == (before["spec"], before["status"]["inforce"])


@pytest.mark.parametrize("flags", [[], ["--server-side"], ["--validate=false"]], ids=["apply", "server-side", "lax"])
def test_a_misspelt_field_is_refused_by_name_at_each_level(app, flags):
    start(app)
    for manifest in (canary.rollout({"replicas": 1, "pause": {}}), as_alpha({"weight": 5, "pause": {}})):
        reference = ["workloadRef"] if "workloadRef" in manifest["spec"] else ["objectRef", "workloadRef"]
        step = ["strategy", "canary", "steps", 0]
        for path in ([], reference[:1], reference, step[:1], step[:2], step, [*step, "pause"]):
            wrong = place = copy.deepcopy(manifest)
            for key in ["spec", *path]:
                place = place[key]
            place["misspelt"] = 1
            with pytest.raises(LabError, match="misspelt"):
                app.kubectl("apply", *flags, "-f", "-", manifest=wrong)


def test_each_version_refuses_the_others_fields(app):
    start(app)
    extra = as_alpha({"weight": 5})
    extra["spec"]["strategy"]["canary"]["enableExtraWorkloadForCanary"] = False
    for field, manifest in {
        "traffic": as_alpha({"traffic": "5%", "replicas": 1}),
        "weight": canary.rollout({"weight": 5, "replicas": 1}),
        "enableExtraWorkloadForCanary": extra,
    }.items():
        with pytest.raises(LabError, match=field):
            app.kubectl("create", "-f", "-", manifest=manifest)


def test_no_rollout_that_was_let_in_fails_a_list_as_v1alpha1(app):
    start(app)
    manifest = canary.rollout()
    manifest["metadata"]["annotations"] = {f"{number:x}": "" for number in range(50_000)}
    app.api.create(app.rollout.removesuffix("/web"), manifest)
    try:
        listed = app.api.get("/apis/rollouts.kruise.io/v1alpha1/rollouts")["items"]
        assert max(len(one["metadata"].get("annotations", {})) for one in listed) > 50_000
    finally:
        app.api.delete(app.rollout)


def test_the_style_cant_change_in_mid_release(app):
    app.release()
    with pytest.raises(LabError, match="mid-release"):
        app.api.merge(app.rollout, {"spec": {"strategy": {"canary": {"enableExtraWorkloadForCanary": True}}}})


def test_kubectl_explains_the_fields_and_a_new_rollout_is_not_yet_observed():
    with cluster("1.34.3") as plane:
        plane.kubectl("create", "-f", "-", stdin=inforce("controller", "--print-crd").stdout.encode())

        def explained():
            try:
                return plane.kubectl("explain", "rollouts.spec.strategy.canary.steps.pause")
            except LabError:
                return ""

        assert "How many seconds the step waits" in plane.workspace.wait_for("the schema", explained, every=0.5)
        created = plane.kubectl("create", "-o", "json", "-f", "-", stdin=json.dumps(canary.rollout()).encode())
        assert json.loads(created)["status"] == {"observedGeneration": -1}
